// What happens outside any page. A shortcut resolves to whether it had to be simulated.
import { background } from "./addon.js";
import { browserWindow, extension } from "./session.js";
import { browserUi } from "./surfaces.js";
import { showHost, windowOf } from "./tabs.js";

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

const apiOf = (name) => extension().apiManager.asyncGetAPI(name, extension(), "addon_parent");

export const alarms = async () => [...((await apiOf("alarms"))?.alarms.keys() ?? [])];

export async function fireAlarm(name) {
  (await apiOf("alarms")).alarms.get(name).observe();
  await delivered();
}

// An event for a stopped background is held until that has started.
async function delivered() {
  if ((await background()) === "stopped") await extension().wakeupBackground();
}

export async function notifications() {
  const shown = (await apiOf("notifications"))?.notificationsMap.values() ?? [];
  return [...shown].map(({ id, options }) => ({ id, title: options.title, message: options.message }));
}

export async function useNotification(id, event) {
  const notification = (await apiOf("notifications")).notificationsMap.get(id);
  if (event === "click") notification.observe(null, "alertclickcallback");
  // A click closes it too. Its window misses a request to close that comes while it loads, so the event is ours to send.
  notification.observe(null, "alertfinished");
  notification.observe = () => {};
  notification.clear();
  await delivered();
}

export async function enterInAddressBar(text) {
  const { ExtensionSearchHandler } = browserUi();
  const { keyword } = extension().manifest.omnibox;
  await showHost();
  // This resolves only if the extension makes suggestions.
  ExtensionSearchHandler.handleSearch({ keyword, text: `${keyword} ${text}` }, () => {});
  ExtensionSearchHandler.handleInputEntered(keyword, `${keyword} ${text}`, "current");
  await delivered();
}

export async function badge() {
  const button = browserUi().browserActionFor?.(extension());
  return button?.action.getProperty(browserWindow().gBrowser.selectedTab, "badgeText") ?? "";
}

export function clipboard() {
  const data = Cc["@mozilla.org/widget/transferable;1"].createInstance(Ci.nsITransferable);
  data.init(null);
  data.addDataFlavor("text/plain");
  if (!Services.clipboard.hasDataMatchingFlavors(["text/plain"], Services.clipboard.kGlobalClipboard)) return "";
  Services.clipboard.getData(data, Services.clipboard.kGlobalClipboard);
  const held = { value: null };
  data.getTransferData("text/plain", held);
  return held.value.QueryInterface(Ci.nsISupportsString).data;
}

export const clearClipboard = () => Services.clipboard.emptyClipboard(Services.clipboard.kGlobalClipboard);
