// Keyboard commands and context-menu items. Each resolves to whether it had to be simulated.
import { extension, until } from "./session.js";
import { Refusal, gecko } from "./support.js";
import { askElement, showHost, windowOf } from "./tabs.js";

export async function pressShortcut(name) {
  const { shortcuts } = extension();
  const window = windowOf(await showHost());
  const { shortcut } = (await shortcuts.allCommands()).find((command) => command.name === name) ?? {};
  const wanted = shortcut && shortcuts.buildKeyFromShortcut(window.document, name, shortcut);
  const same = (key) =>
    ["modifiers", "key", "keycode"].every((part) => key.getAttribute(part) === wanted.getAttribute(part));
  const key = wanted && [...(shortcuts.keysetsMap.get(window)?.children ?? [])].find(same);
  if (key) key.doCommand();
  else shortcuts.onCommand(name);
  return !key;
}

export async function chooseMenuItem(written, locator) {
  const running = extension();
  const tab = await showHost();
  const { document } = windowOf(tab);
  const page = tab.linkedBrowser.browsingContext;
  const info = await askElement(page, locator, "helperOn", "menuContext", []);
  const menu = document.getElementById("contentAreaContextMenu");
  await askElement(page, locator, "rightClick");
  await until(() => menu.state === "open");
  // A number is an id that Firefox chose; the author's own are marked with an underscore.
  const prefix = `${gecko("ExtensionCommon").ExtensionCommon.makeWidgetId(running.id)}-menuitem-`;
  const item = document.getElementById(`${prefix}_${written}`) ?? document.getElementById(prefix + written);
  item?.doCommand();
  menu.hidePopup();
  await until(() => menu.state === "closed");
  if (item) return false;

  const known = running.persistentBackground ? [] : gecko("ExtensionMenus").ExtensionMenus.getMenus(running).keys();
  const menuItemId = [...known].find((id) => String(id) === written);
  if (menuItemId === undefined)
    throw new Refusal("no-match", `The extension has made no menu item with the id ${written}.`);
  running.emit("webext-menu-menuitem-click", { ...info, menuItemId }, tab);
  return true;
}
