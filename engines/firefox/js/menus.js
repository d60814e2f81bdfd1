// Context menus. Firefox builds each one, so it alone decides what is offered and what the item is told.
import { change } from "./changes.js";
import { extension, until } from "./session.js";
import { browserUi } from "./surfaces.js";
import { Refusal, gecko } from "./support.js";
import { askElement, showHost, windowOf } from "./tabs.js";

let shown = null;

const itemsById = () => browserUi().gMenuMap?.get(extension()) ?? new Map();

export const menuItems = () =>
  [...itemsById().values()].map((item) => ({
    id: String(item.id),
    contexts: item.contexts,
    pages: item.documentUrlPatterns ?? [],
    targets: item.targetUrlPatterns ?? [],
    views: item.viewTypes ?? [],
    parent: item.parent.parent ? String(item.parent.id) : null,
    enabled: item.enabled,
    visible: item.visible,
    is_separator: item.type === "separator",
    title: item.title ?? "",
  }));

export async function openPageMenu(locator, point) {
  await closeOpenMenu();
  const tab = await showHost();
  const menu = windowOf(tab).document.getElementById("contentAreaContextMenu");
  if (!(await askElement(tab.linkedBrowser.browsingContext, locator, "rightClick", point))) return false;
  await until(() => menu.state === "open");
  const close = () => {
    menu.hidePopup();
    return until(() => menu.state === "closed");
  };
  shown = { menu, close };
  return true;
}

// What Firefox's window tells its builder of each menu.
const WINDOW_MENUS = {
  action(running, tab) {
    if (!browserUi().browserActionFor?.(running)) throw new Refusal("not-interactable", "It has no toolbar button.");
    return { tab, extension: running, [running.manifestVersion < 3 ? "onBrowserAction" : "onAction"]: true };
  },
  page_action(running, tab) {
    if (!browserUi().pageActionFor?.(running)?.action.isShownForTab(tab))
      throw new Refusal("not-interactable", "It shows no button in the address bar on this page.");
    return { tab, extension: running, onPageAction: true };
  },
  tab: (_running, tab) => ({ tab, onTab: true }),
  tools_menu: (_running, tab) => ({ tab, inToolsMenu: true }),
  async bookmark(_running, tab) {
    const url = tab.linkedBrowser.currentURI.spec;
    const { bookmarks } = windowOf(tab).PlacesUtils;
    if (!(await bookmarks.fetch({ url }))) await change("bookmark", "add", url);
    return { bookmarkId: (await bookmarks.fetch({ url })).guid, onBookmark: true };
  },
};

// The window's own menus open only over their buttons, which may be folded away, so the builder fills one of ours.
export async function openWindowMenu(context) {
  await closeOpenMenu();
  const tab = await showHost();
  const window = windowOf(tab);
  const about = await WINDOW_MENUS[context](extension(), tab);
  const menu = window.document.createXULElement("menupopup");
  menu.append(window.document.createXULElement("menuitem"));
  window.document.getElementById("mainPopupSet").append(menu);
  const close = () => {
    menu.dispatchEvent(new window.Event("popuphidden"));
    menu.remove();
  };
  shown = { menu, close };
  const pageUrl = about.tab?.linkedBrowser.currentURI.spec;
  Services.obs.notifyObservers({ wrappedJSObject: { ...about, menu, pageUrl } }, "on-build-contextmenu");
}

async function closeOpenMenu() {
  const closing = shown;
  shown = null;
  await closing?.close();
}

export async function chooseMenuItem(written) {
  const prefix = `${gecko("ExtensionCommon").ExtensionCommon.makeWidgetId(extension().id)}-menuitem-`;
  const item = [...itemsById().values()].find(({ id }) => String(id) === written);
  const entries = [...shown.menu.querySelectorAll(`menuitem[id^="${prefix}"]`)];
  const entry = entries.find(({ id }) => id === item?.elementId);
  const isOffered = entry && !entry.closest("[disabled]");
  if (isOffered) entry.doCommand();
  await closeOpenMenu();
  if (!item) throw new Refusal("no-match", `The extension has made no menu item with the id ${written}.`);
  return Boolean(isOffered);
}
