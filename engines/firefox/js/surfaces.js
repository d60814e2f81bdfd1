// Opens the extension's surfaces the way that a user does.
import { extension, until } from "./session.js";
import { Refusal, gecko, isStandIn } from "./support.js";
import { closeTab, handleFor, isHost, loaded, openTab, showHost, windowOf } from "./tabs.js";

let closeShown = null;
let toolbox = null;

export const browserUi = () => gecko("ExtensionParent").ExtensionParent.apiManager.global;

// A view joins `extension.views` only once it has called an API, so its <browser> is the thing to look for.
function viewOf(running, type) {
  for (const window of Services.wm.getEnumerator("navigator:browser")) {
    const sidebar = window.document.getElementById("sidebar")?.contentDocument;
    for (const document of [window.document, sidebar]) {
      for (const browser of document?.querySelectorAll(`browser[webextension-view-type="${type}"]`) ?? []) {
        if (browser.currentURI?.spec.includes(running.uuid)) return browser;
      }
    }
  }
  return null;
}

// The <browser> of the given view type that `cause` brings about.
async function inserted(type, cause, isReady = (_browser) => true) {
  const { apiManager } = gecko("ExtensionParent").ExtensionParent;
  let latest = null;
  const onInserted = (_event, browser) => {
    if (browser.getAttribute("webextension-view-type") === type) latest = browser;
  };
  apiManager.on("extension-browser-inserted", onInserted);
  try {
    await cause();
    return await until(() => latest && isReady(latest) && latest);
  } finally {
    apiManager.off("extension-browser-inserted", onInserted);
  }
}

function devTools() {
  const { require } = ChromeUtils.importESModule("resource://devtools/shared/loader/Loader.sys.mjs");
  return require("devtools/client/framework/devtools").gDevTools;
}

function toolbarButton(running) {
  const { action, browser_action, page_action } = running.manifest;
  const inToolbar = (action ?? browser_action)?.default_popup || !page_action;
  return inToolbar ? browserUi().browserActionFor(running) : browserUi().pageActionFor(running);
}

// A press would close it. Firefox knows of it from the start, though its panel stays closed until its page is ready.
async function popupOpenedByExtension(running, window) {
  const { BasePopup } = ChromeUtils.importESModule("resource:///modules/ExtensionPopups.sys.mjs");
  const popup = BasePopup.for(running, window);
  if (!popup) return null;
  await until(() => popup.destroyed || popup.browser?.closest("panel")?.state === "open");
  return popup.destroyed ? null : popup.browser;
}

// Firefox can keep the view of an earlier installation's popup, and then shows that one, empty, in place of the new.
export function removeOldPopupViews(_event, { id }) {
  const viewId = `PanelUI-webext-${gecko("ExtensionCommon").ExtensionCommon.makeWidgetId(id)}-BAV`;
  for (const { document } of Services.wm.getEnumerator("navigator:browser")) {
    for (const view of document.querySelectorAll(`[id="${viewId}"]`)) {
      view.closest("panel")?.hidePopup();
      view.remove();
    }
  }
}

function requireToolbar(tab) {
  if (!windowOf(tab).toolbar.visible) {
    const sentence = "The host page is in a window with no toolbar. Choose another with `preview-tab`.";
    throw new Refusal("not-interactable", sentence);
  }
}

const openers = {
  async popup(running, tab, page) {
    requireToolbar(tab);
    const button = toolbarButton(running);
    const forced = !button.action.getPopupUrl(tab);
    if (forced) {
      button.action.setProperty(tab, "enabled", true);
      if (!button.action.getPopupUrl(tab)) button.action.setProperty(tab, "popup", running.baseURI.resolve(page));
    }
    // The page loads in a hidden panel first, and moves to a second <browser> as the real one opens.
    const shown = (candidate) => !candidate.isConnected || candidate.closest("panel").state === "open";
    const opened = await popupOpenedByExtension(running, windowOf(tab));
    const browser = opened ?? (await inserted("popup", () => button.triggerAction(windowOf(tab)), shown));
    const close = async () => {
      browser.closest("panel")?.hidePopup();
      await until(() => !browser.isConnected);
    };
    return { browser, close, forced };
  },

  async "side-panel"(running, tab, page) {
    const window = windowOf(tab);
    const sidebar = browserUi().sidebarActionFor(running);
    const shown = sidebar.getProperty(tab, "panel");
    // The stand-in's page for a disabled panel names the panel's own.
    const forced = Boolean(page) && isStandIn(shown);
    if (forced)
      sidebar.setProperty(tab, "panel", running.baseURI.resolve(new URL(shown).searchParams.get("path") ?? page));
    if (!sidebar.isOpen(window)) sidebar.open(window);
    const browser = await until(() => viewOf(running, "sidebar"));
    return { browser, close: () => window.SidebarController.hide(), forced };
  },

  async devtools(_running, tab) {
    const browser = await inserted("devtools_page", async () => {
      toolbox = await devTools().showToolboxForTab(tab, { toolId: "options" });
    });
    return { browser, close: () => toolbox.destroy() };
  },

  options: (running, tab, page) => inTab(openTab(running.baseURI.resolve(page), windowOf(tab))),

  async newtab(running, tab) {
    const window = windowOf(tab);
    await until(() => window.BROWSER_NEW_TAB_URL.includes(running.uuid));
    window.BrowserCommands.openTab();
    return inTab(window.gBrowser.selectedTab);
  },
};

// The user may have made it the host tab since.
const inTab = (tab) => ({ browser: tab.linkedBrowser, close: () => isHost(tab) || closeTab(tab) });

export async function open(surface, page) {
  const running = extension();
  if (!openers[surface])
    throw new Refusal("surface-unreachable", `Firefox lets no extension replace its ${surface} page.`);
  if (surface === "side-panel" && !running.manifest.sidebar_action) {
    throw new Refusal("surface-unreachable", "Firefox has no side_panel; declare sidebar_action for it.");
  }
  const { browser, close, forced = false } = await openers[surface](running, await showHost(), page);
  closeShown = close;
  const { failed } = await loaded(browser);
  if (failed) throw new Refusal("navigation-failed", `${page ?? `The ${surface}`} did not load.`);
  return { handle: handleFor(browser), forced };
}

export async function closeSurface() {
  const close = closeShown;
  closeShown = null;
  await close?.();
}

// Every panel is shown in turn, and the first stays.
export async function showPanels() {
  const panels = toolbox.getAdditionalTools().filter((tool) => tool.extensionId === extension().id);
  let browser = null;
  for (const { id } of panels.toReversed()) {
    browser = await inserted("devtools_panel", () => toolbox.selectTool(id));
    if ((await loaded(browser)).failed) throw new Refusal("navigation-failed", "A panel's page did not load.");
  }
  return browser && handleFor(browser);
}

// The pages that the extension has set for the host page's tab.
export async function surfacesSet() {
  const running = extension();
  const { action, browser_action, page_action, sidebar_action } = running.manifest;
  const tab = await showHost();
  const panel = sidebar_action && browserUi().sidebarActionFor(running).getProperty(tab, "panel");
  return {
    popup: (action ?? browser_action ?? page_action) && toolbarButton(running).action.getPopupUrl(tab),
    "side-panel": !isStandIn(panel) && panel,
  };
}

export async function pressButton() {
  const tab = await showHost();
  requireToolbar(tab);
  const button = toolbarButton(extension());
  if (!button.action.isShownForTab(tab)) {
    throw new Refusal("not-interactable", "The extension has disabled its toolbar button on this page.");
  }
  if (button.action.getPopupUrl(tab)) return (await open("popup", "The popup")).handle;
  button.triggerAction(windowOf(tab));
  // The click is not over until the background that it wakes has received it.
  if (extension().backgroundState === "stopped") await extension().wakeupBackground();
  return null;
}

// The extension's own click listener may have opened it.
export async function shownSidebar() {
  const { sidebar_action: sidebar } = extension().manifest;
  const isOpen =
    sidebar &&
    browserUi()
      .sidebarActionFor(extension())
      .isOpen(windowOf(await showHost()));
  return isOpen ? (await open("side-panel", null)).handle : null;
}
