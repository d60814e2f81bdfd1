// The host tab, and handles to the documents on show.
import { askDocument, browserWindow, session, until } from "./session.js";
import { Refusal } from "./support.js";

const system = { triggeringPrincipal: Services.scriptSecurityManager.getSystemPrincipal() };
// Firefox would inject `match_about_blank` scripts into a blank tab at install, before the background can answer them.
const IDLE_PAGE = "about:mozilla";
const browsers = new Map();
let handles = 0;
let host = null;
let firstWindow = null;

export function handleFor(browser) {
  for (const [handle, known] of browsers) if (known === browser || !known.isConnected) browsers.delete(handle);
  browsers.set(++handles, browser);
  return handles;
}

function browserFor(handle) {
  const browser = browsers.get(handle);
  if (!browser?.isConnected || !browser.browsingContext) throw new Refusal("surface-not-open");
  return browser;
}

export const inPage = (handle, action, args) => askDocument(browserFor(handle).browsingContext, action, ...args);

export const inFrame = (contextId, action, args) => askDocument(BrowsingContext.get(contextId), action, ...args);

export async function extensionFrames(handle) {
  const top = browserFor(handle).browsingContext;
  const isOwn = (context) => context.currentURI?.schemeIs("moz-extension");
  const ids = isOwn(top) ? [] : top.children.filter(isOwn).map(({ id }) => id);
  return ids.length ? askDocument(top, "framesOnShow", ids) : [];
}

// A snapshot's ref begins with the id of the frame that holds its node.
export function askElement(context, locator, action, ...args) {
  const frame = locator.ref ? BrowsingContext.get(Number.parseInt(locator.ref, 10)) : context;
  if (locator.ref && !frame)
    throw new Refusal("stale-uid", `${locator.uid} has left the page. Run \`preview-describe\` again.`);
  return askDocument(frame, action, locator, ...args);
}

export const onElement = (handle, locator, action, args) =>
  askElement(browserFor(handle).browsingContext, locator, action, ...args);

// Input does not cross from one process to another, so a click at a point in such a frame is sent again there.
export async function click(handle, locator, gesture, at) {
  let inner = await onElement(handle, locator, "click", [gesture, at]);
  while (inner)
    inner = await askDocument(BrowsingContext.get(inner.frame), "click", { selector: ":root" }, gesture, inner.at);
}

// Keys go where the focus is, and a page in a background tab has none.
export async function bringForward(handle) {
  const browser = browserFor(handle);
  const { gBrowser } = windowOf(browser);
  const tab = gBrowser?.getTabForBrowser(browser);
  if (tab) gBrowser.selectedTab = tab;
  browser.focus();
}

// Sent to the window, as the system would, so that the browser's and the extension's shortcuts see it too.
export async function press(handle, { key, code, key_code: keyCode, modifiers }) {
  await bringForward(handle);
  const window = windowOf(browserFor(handle));
  const input = Cc["@mozilla.org/text-input-processor;1"].createInstance(Ci.nsITextInputProcessor);
  input.beginInputTransactionForTests(window);
  const keys = [...modifiers.map((name) => ({ key: name, code: `${name}Left` })), { key, code, keyCode }];
  const events = keys.map((one) => new window.KeyboardEvent("", one));
  for (const event of events) input.keydown(event);
  for (const event of events.toReversed()) input.keyup(event);
}

export async function setFile(handle, locator, path) {
  await onElement(handle, locator, "setFile", [await /** @type {Untyped} */ (File).createFromFileName(path)]);
}

// A page that does not cancel the event gets Firefox's own menu, which would take the next keys.
export function closeMenu(handle) {
  for (const menu of windowOf(browserFor(handle)).document.querySelectorAll("#contentAreaContextMenu")) {
    menu.hidePopup();
  }
}

export function controls(handle, sought) {
  const [top, ...frames] = browserFor(handle).browsingContext.getAllBrowsingContextsInSubtree();
  return Promise.all([
    askDocument(top, "controls", sought),
    ...frames.map((frame) => askDocument(frame, "controls", sought).catch(() => null)),
  ]);
}

export async function snapshot(handle) {
  // The tree of a frame in another process has to be asked for there.
  const complete = async (node) => {
    const frame = node.frame && BrowsingContext.get(node.frame);
    if (frame) node.children = [await askDocument(frame, "snapshot")];
    await Promise.all(node.children.map(complete));
    return node;
  };
  return complete(await inPage(handle, "snapshot", []));
}

export async function screenshot(handle, { x, y, width, height }) {
  const global = browserFor(handle).browsingContext.currentWindowGlobal;
  const bitmap = await global.drawSnapshot(new DOMRect(x, y, width, height), 1, "white");
  const canvas = browserWindow().document.createElementNS("http://www.w3.org/1999/xhtml", "canvas");
  Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  return canvas.toDataURL("image/png").split(",")[1];
}

export function preferDark(handle, isDark) {
  browserFor(handle).browsingContext.top.prefersColorSchemeOverride = isDark ? "dark" : "none";
}

export function pages() {
  const inTabs = [...Services.wm.getEnumerator("navigator:browser")].flatMap(
    ({ gBrowser }) => gBrowser?.browsers ?? [],
  );
  const open = [...new Set([...inTabs, ...browsers.values()])].filter((browser) => browser.isConnected);
  return open.map(({ browsingContext: context }) => ({
    url: context?.currentURI?.spec ?? "",
    title: context?.currentWindowGlobal?.documentTitle ?? "",
  }));
}

// A page with none of the extension's code in it may yet get some, and sends it events as it loads.
export function loadingTabs() {
  const windows = [...Services.wm.getEnumerator("navigator:browser")];
  const isLoading = (tab) => tab.hasAttribute("busy") || tab.linkedBrowser?.webProgress?.isLoadingDocument;
  return windows
    .flatMap(({ gBrowser }) => gBrowser?.tabs.filter(isLoading) ?? [null])
    .map((tab) => ({ what: "page load", id: tab?.linkedBrowser.browserId ?? 0 }));
}

export const hostUrl = () => host?.linkedBrowser?.currentURI.spec ?? "";

export const evaluateInGuest = (expression) =>
  askDocument(host?.linkedBrowser?.browsingContext, "evaluateInGuest", session.addonId, expression);

export function openTab(url, window = browserWindow()) {
  return window.gBrowser.addTab(url, { ...system, inBackground: false, skipAnimation: true });
}

export function closeTab(tab) {
  if (tab.isConnected) windowOf(tab).gBrowser.removeTab(tab, { skipPermitUnload: true, skipSessionStore: true });
}

export const windowOf = (element) => element.ownerDocument.defaultView;

async function newHost(window) {
  host = openTab(IDLE_PAGE, window);
  await idle();
}

const idle = () => until(() => host.linkedBrowser.currentURI.spec === IDLE_PAGE && !host.hasAttribute("busy"));

export async function takeFirstTab() {
  firstWindow = browserWindow();
  host = firstWindow.gBrowser.selectedTab;
  host.linkedBrowser.loadURI(Services.io.newURI(IDLE_PAGE), system);
  await idle();
}

const allTabs = () =>
  [...Services.wm.getEnumerator("navigator:browser")]
    .flatMap(({ gBrowser }) => gBrowser?.tabs ?? [])
    .filter((tab) => !tab.closing);

export const listTabs = () =>
  allTabs().map((tab) => ({ url: tab.linkedBrowser.currentURI.spec, title: tab.label, is_host: tab === host }));

export const isHost = (tab) => tab === host;

export async function chooseTab(index) {
  host = allTabs()[index];
  return handleFor((await showHost()).linkedBrowser);
}

export async function newTab(inNewWindow) {
  const window = windowOf(await showHost());
  if (!inNewWindow) return newHost(window);
  const opened = window.OpenBrowserWindow();
  await until(() => opened.gBrowserInit?.delayedStartupFinished);
  host = opened.gBrowser.selectedTab;
  host.linkedBrowser.loadURI(Services.io.newURI(IDLE_PAGE), system);
  await idle();
}

// Firefox is set to keep a window whose last tab closes, for the sake of the first, in which Marionette runs.
export function closeTabAt(index) {
  const tab = allTabs()[index];
  const window = windowOf(tab);
  if (window.gBrowser.tabs.length === 1 && window !== firstWindow) window.close();
  else closeTab(tab);
}

// The extension may have closed it, or put another tab or window in front.
export async function showHost() {
  if (!host?.isConnected || host.closing) await newHost(browserWindow());
  // Our input does not count as a user's here, so the `idle` API would say that nobody is there.
  Cc["@mozilla.org/widget/useridleservice;1"].getService(Ci.nsIUserIdleServiceInternal).resetIdleTimeOut(0);
  const window = windowOf(host);
  window.gBrowser.selectedTab = host;
  await until(() => {
    if (Services.focus.activeWindow !== window) window.focus();
    return Services.focus.activeWindow === window;
  });
  return host;
}

export async function freshTab() {
  const window = firstWindow.closed ? windowOf(await showHost()) : firstWindow;
  await newHost(window);
  for (const tab of [...window.gBrowser.tabs]) if (tab !== host) closeTab(tab);
  for (const other of Services.wm.getEnumerator("navigator:browser")) if (other !== window) other.close();
  await showHost();
}

export async function forgetBrowsing() {
  await freshTab();
  const service = Ci.nsIClearDataService;
  const flags = service.CLEAR_COOKIES | service.CLEAR_DOM_STORAGES | service.CLEAR_ALL_CACHES;
  await new Promise((resolve) => Services.clearData.deleteData(flags, resolve));
}

// Resolves to the state of the loaded document, or to `{closed}` if it closed first.
export function loaded(browser) {
  return until(async () => {
    if (!browser.isConnected) return { closed: true };
    try {
      const state = await askDocument(browser.browsingContext, "helper", "state", []);
      const failed = /^about:\w*error/.test(state.url);
      return (failed || state.ready) && { ...state, failed };
    } catch (error) {
      // Between two processes a document has no address.
      if (error.code !== "surface-not-open") throw error;
    }
  });
}

export async function visit(url) {
  const tab = await showHost();
  const browser = tab.linkedBrowser;
  const { gBrowser } = windowOf(tab);
  const uri = Services.io.newURI(url);
  if (uri.hasRef && uri.equalsExceptRef(browser.currentURI)) {
    // A jump within the page loads nothing, so there is no load to wait for.
    browser.loadURI(uri, system);
    await until(() => uri.equals(browser.currentURI));
    return handleFor(browser);
  }
  if (url === "about:blank") {
    // Firefox also shows this address between two processes, so only the new document tells that it has loaded.
    const documentId = () => browser.browsingContext?.currentWindowGlobal?.innerWindowId;
    const before = documentId();
    browser.loadURI(uri, system);
    await until(() => !tab.isConnected || (documentId() !== before && !browser.webProgress.isLoadingDocument));
    return handleFor(browser);
  }
  const { STATE_START, STATE_STOP, STATE_IS_WINDOW } = Ci.nsIWebProgressListener;
  let started = false;
  let status = null;
  const listener = {
    onStateChange(changed, progress, request, flags, result) {
      if (changed !== browser || !progress.isTopLevel || !(flags & STATE_IS_WINDOW)) return;
      if ([IDLE_PAGE, "about:blank"].includes(request?.QueryInterface(Ci.nsIChannel).originalURI.spec)) return;
      if (flags & STATE_START) started = true;
      if (flags & STATE_STOP && started) status = result;
    },
  };
  gBrowser.addTabsProgressListener(listener);
  try {
    browser.loadURI(uri, system);
    await until(() => !tab.isConnected || (status !== null && !browser.webProgress.isLoadingDocument));
  } finally {
    gBrowser.removeTabsProgressListener(listener);
  }
  if (status) throw new Refusal("navigation-failed", `${url} did not load: ${ChromeUtils.getXPCOMErrorName(status)}`);
  await loaded(browser);
  return handleFor(browser);
}
