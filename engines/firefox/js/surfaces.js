// Opens the extension's surfaces the way that a user does.
import { extension, until } from "./session.js";
import { Refusal, gecko } from "./support.js";
import { closeTab, handleFor, loaded, openTab, showHost, windowOf } from "./tabs.js";

let closeShown = null;

const browserUi = () => gecko("ExtensionParent").ExtensionParent.apiManager.global;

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

function toolbarButton(running) {
  const { action, browser_action, page_action } = running.manifest;
  const inToolbar = (action ?? browser_action)?.default_popup || !page_action;
  return inToolbar ? browserUi().browserActionFor(running) : browserUi().pageActionFor(running);
}

const openers = {
  async popup(running, tab, page) {
    const button = toolbarButton(running);
    const forced = !button.action.getPopupUrl(tab);
    if (forced) {
      button.action.setProperty(tab, "enabled", true);
      if (!button.action.getPopupUrl(tab)) button.action.setProperty(tab, "popup", running.baseURI.resolve(page));
    }
    const { apiManager } = gecko("ExtensionParent").ExtensionParent;
    let browser = null;
    const onInserted = (_event, inserted) => {
      if (inserted.getAttribute("webextension-view-type") === "popup") browser = inserted;
    };
    apiManager.on("extension-browser-inserted", onInserted);
    try {
      button.triggerAction(windowOf(tab));
      // The page loads in a hidden panel first, and moves to a second <browser> as the real one opens.
      await until(() => browser && (!browser.isConnected || browser.closest("panel").state === "open"));
    } finally {
      apiManager.off("extension-browser-inserted", onInserted);
    }
    const close = async () => {
      browser.closest("panel")?.hidePopup();
      await until(() => !browser.isConnected);
    };
    return { browser, close, forced };
  },

  async "side-panel"(running, tab) {
    const window = windowOf(tab);
    await browserUi().sidebarActionFor(running).open(window);
    return { browser: await until(() => viewOf(running, "sidebar")), close: () => window.SidebarController.hide() };
  },

  async devtools(_running, tab) {
    const { require } = ChromeUtils.importESModule("resource://devtools/shared/loader/Loader.sys.mjs");
    const { gDevTools } = require("devtools/client/framework/devtools");
    const { apiManager } = gecko("ExtensionParent").ExtensionParent;
    let browser = null;
    const onInserted = (_event, inserted) => {
      if (inserted.getAttribute("webextension-view-type") === "devtools_page") browser = inserted;
    };
    apiManager.on("extension-browser-inserted", onInserted);
    try {
      const toolbox = await gDevTools.showToolboxForTab(tab, { toolId: "options" });
      await until(() => browser);
      return { browser, close: () => toolbox.destroy() };
    } finally {
      apiManager.off("extension-browser-inserted", onInserted);
    }
  },

  options: (running, tab, page) => inTab(openTab(running.baseURI.resolve(page), windowOf(tab))),

  async newtab(running, tab) {
    const window = windowOf(tab);
    await until(() => window.BROWSER_NEW_TAB_URL.includes(running.uuid));
    window.BrowserCommands.openTab();
    return inTab(window.gBrowser.selectedTab);
  },
};

const inTab = (tab) => ({ browser: tab.linkedBrowser, close: () => closeTab(tab) });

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
  if (failed) throw new Refusal("navigation-failed", `${page} did not load.`);
  return { handle: handleFor(browser), forced };
}

export async function closeSurface() {
  const close = closeShown;
  closeShown = null;
  await close?.();
}
