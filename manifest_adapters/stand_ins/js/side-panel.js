// chrome.sidePanel on Firefox's sidebar. Firefox keeps each tab's page for as long as Chrome keeps its options, so
// that page is the whole state: a disabled panel is no-panel.html, with the panel's own path in its query.
globalThis[Symbol.for("stand-ins")]?.use((/** @type {Kit} */ kit) => {
  "use strict";

  const { chrome } = kit;
  const { sidebarAction: sidebar, action, tabs, windows, runtime, extension } = chrome;
  if (!sidebar) return;
  const ROOT = runtime.getURL("");
  const NO_PANEL = runtime.getURL(`${kit.settings.folder}/no-panel.html`);
  const GLOBAL = -1;

  /** @param {string} url @returns {PanelOptions} */
  function optionsOf(url) {
    if (!url.startsWith(NO_PANEL)) return { enabled: true, path: url.replace(ROOT, "") };
    const query = new URL(url).searchParams;
    return { enabled: !query.has("disabled"), ...(query.has("path") && { path: query.get("path") ?? "" }) };
  }

  /** @param {PanelOptions} options */
  function urlOf({ enabled, path }) {
    if (enabled && path) return new URL(path, ROOT).href;
    return `${NO_PANEL}?${new URLSearchParams({ ...(!enabled && { disabled: "" }), ...(path && { path }) })}`;
  }

  // The sidebar opens only while a click is being handled, so the handler cannot await anything. A click that wakes
  // the background arrives before any state has loaded, so that state is cached in localStorage, which is synchronous.
  const CACHE_KEY = "stand-ins side panel";
  const known = readCache();
  /** @returns {{ opensOnClick: boolean, pages: Map<number | undefined, string> }} */
  function readCache() {
    try {
      const pages = localStorage.getItem(CACHE_KEY);
      return { opensOnClick: pages !== null, pages: new Map(JSON.parse(pages ?? "[]")) };
    } catch {
      return { opensOnClick: false, pages: new Map() };
    }
  }
  function writeCache() {
    try {
      if (known.opensOnClick) localStorage.setItem(CACHE_KEY, JSON.stringify([...known.pages]));
      else localStorage.removeItem(CACHE_KEY);
    } catch {
      // localStorage is full or disabled. Only a click that wakes the background is lost.
    }
  }
  /** @param {number} [tabId] */
  const hasPanel = (tabId) => !(known.pages.get(tabId) ?? known.pages.get(GLOBAL))?.startsWith(NO_PANEL);
  const [onOpened, opened] = kit.event("sidePanel.onOpened");
  const [onClosed, closed] = kit.event("sidePanel.onClosed");
  const receivedWhileLoading = new Map();
  /** @type {Record<string, AnyFunction>} */
  const handlers = {
    page(tabId, url) {
      for (const pages of [known.pages, receivedWhileLoading]) pages.set(tabId, url);
    },
    behavior: (opensOnClick) => Object.assign(known, { opensOnClick }),
    opened,
    closed,
  };
  const channel = new BroadcastChannel("stand-ins side panel");
  channel.onmessage = ({ data: [type, ...args] }) => handlers[type](...args);
  /** @param {"page" | "behavior" | "opened" | "closed"} type @param {unknown[]} args */
  function broadcast(type, ...args) {
    handlers[type](...args);
    channel.postMessage([type, ...args]);
    if (type === "page" || type === "behavior") writeCache();
  }

  /** @param {number} [tabId] */
  async function pageOf(tabId) {
    try {
      return await sidebar.getPanel(tabId == null ? {} : { tabId });
    } catch {
      throw new Error(`No tab with id: ${tabId}.`);
    }
  }

  async function load() {
    const [opensOnClick, page, all] = await Promise.all([kit.readState("opensOnClick"), pageOf(), tabs.query({})]);
    const pages = new Map([[GLOBAL, page]]);
    /** @param {Tab} tab */
    const loadTab = async ({ id }) => {
      const own = await pageOf(id).catch(() => page);
      if (own !== page) pages.set(id, own);
    };
    await Promise.all(all.map(loadTab));
    Object.assign(known, { opensOnClick: Boolean(opensOnClick), pages: new Map([...pages, ...receivedWhileLoading]) });
    if (kit.isBackground) writeCache();
  }
  const loaded = load().catch(reportError);
  const enqueue = kit.queue(loaded);
  let pendingWrites = 1;
  loaded.then(() => pendingWrites--);

  // A page may close its own sidebar at any time; `sidebarAction.close` needs a click.
  /** @param {number} windowId */
  function closeIn(windowId) {
    for (const view of extension.getViews({ type: "sidebar", windowId })) view.close();
  }

  /** @param {string} [path] @returns {Promise<string>} */
  const asWritten = async (path) => (await kit.readState(`panel ${path}`)) ?? path;

  /** @param {Partial<PanelOptions> & PanelTarget} options */
  async function setOptions({ tabId, path, enabled }) {
    const before = optionsOf(await pageOf(tabId));
    // In Chrome a tab's first options are enabled, whatever the global ones say.
    const wasEnabled = before.enabled || (tabId != null && !known.pages.has(tabId));
    const panel = urlOf({ enabled: enabled ?? wasEnabled, path: path ?? before.path });
    broadcast("page", tabId ?? GLOBAL, panel);
    if (enabled === false) {
      for (const tab of await tabs.query({ active: true })) if (!hasPanel(tab.id)) closeIn(tab.windowId);
    }
    await sidebar.setPanel(tabId == null ? { panel } : { tabId, panel });
    // Chrome returns a path as it was written.
    const given = optionsOf(panel).path;
    if (path && path !== (await asWritten(given))) await kit.writeState(`panel ${given}`, path);
  }

  // In Chrome the click opens the panel even when the action has a popup.
  /** @param {boolean} suppress */
  const suppressPopup = (suppress) => action?.setPopup({ popup: suppress ? "" : null });

  const TARGET_SHAPE = { tabId: "number", windowId: "number" };
  /** @param {PanelTarget} target */
  async function windowIdOf({ tabId, windowId }) {
    if (tabId == null && windowId == null) throw new Error("At least one of `tabId` and `windowId` must be provided");
    await pageOf(tabId);
    return tabId == null ? (await windows.get(windowId)).id : (await tabs.get(tabId)).windowId;
  }

  chrome.sidePanel = {
    onOpened,
    onClosed,
    Side: kit.constants("left", "right"),
    ...kit.methods("sidePanel", {
      setOptions(options) {
        kit.checkShape("sidePanel.setOptions", options, { tabId: "number", path: "string", enabled: "boolean" });
        const copy = { ...options };
        pendingWrites++;
        return enqueue(() => setOptions(copy)).finally(() => pendingWrites--);
      },

      getOptions(options) {
        kit.checkShape("sidePanel.getOptions", options, { tabId: "number" });
        const { tabId } = options;
        return enqueue(async () => {
          const page = await pageOf(tabId).catch(() => pageOf());
          if (page === NO_PANEL) return {};
          const { enabled, path } = optionsOf(page);
          return { enabled, ...(path && { path: await asWritten(path) }), ...(known.pages.has(tabId) && { tabId }) };
        });
      },

      setPanelBehavior(behavior) {
        kit.checkShape("sidePanel.setPanelBehavior", behavior, { openPanelOnActionClick: "boolean" });
        const opensOnClick = behavior.openPanelOnActionClick;
        return enqueue(async () => {
          if (opensOnClick == null || opensOnClick === known.opensOnClick) return;
          broadcast("behavior", opensOnClick);
          await Promise.all([kit.writeState("opensOnClick", opensOnClick), suppressPopup(opensOnClick)]);
        });
      },

      getPanelBehavior: () => enqueue(() => ({ openPanelOnActionClick: known.opensOnClick })),

      open(options) {
        kit.checkShape("sidePanel.open", options, TARGET_SHAPE);
        const { tabId, windowId } = options;
        const mayOpen = (tabId ?? windowId) != null && (pendingWrites > 0 || hasPanel(tabId));
        const refused = mayOpen && sidebar.open().catch(() => true);
        return enqueue(async () => {
          const targetWindow = await windowIdOf({ tabId, windowId });
          if (!hasPanel(tabId)) {
            throw new Error(`No active side panel for ${tabId == null ? `windowId: ${windowId}` : `tabId: ${tabId}`}`);
          }
          if ((await refused) && !(await sidebar.isOpen({ windowId: targetWindow }))) {
            throw new Error(
              "`sidePanel.open()` may only be called in response to a user gesture. " +
                "In Firefox a gesture does not outlast an await or a message.",
            );
          }
        });
      },

      close(options) {
        kit.checkShape("sidePanel.close", options, TARGET_SHAPE);
        const { tabId } = options;
        return enqueue(async () => {
          const windowId = await windowIdOf(options);
          const [active] = await tabs.query({ active: true, windowId });
          if (tabId != null && !(known.pages.has(tabId) && hasPanel(tabId))) {
            throw new Error(`No active tab-specific side panel for tabId: ${tabId}`);
          }
          // The sidebar shows the active tab's own panel if it has one, and else the global one.
          if (tabId == null ? !known.pages.has(active.id) : tabId === active.id) closeIn(windowId);
        });
      },
    }),
  };

  if (action) {
    /** @param {Tab} tab */
    const handlesClick = (tab) => known.opensOnClick && hasPanel(tab.id);
    if (kit.isBackground) {
      action.onClicked.addListener((tab) => void (handlesClick(tab) && sidebar.toggle()));
      // Firefox resets the popup's setting when it closes or the extension is updated.
      const restore = () => enqueue(() => known.opensOnClick && suppressPopup(true));
      runtime.onStartup.addListener(restore);
      runtime.onInstalled.addListener(restore);
    }
    kit.guardListeners(action.onClicked, (listener, [tab, ...rest]) =>
      handlesClick(tab) ? undefined : listener(tab, ...rest),
    );
  }

  if (window === top && extension.getViews({ type: "sidebar" }).includes(window)) {
    const activeTab = tabs.query({ active: true, currentWindow: true });
    Promise.all([activeTab, runtime.getBackgroundPage(), loaded]).then(([[{ id: tabId, windowId }]]) => {
      const info = { windowId, path: location.pathname, ...(known.pages.has(tabId) && { tabId }) };
      broadcast("opened", info);
      addEventListener("pagehide", () => broadcast("closed", info));
    }, reportError);
  }
});
