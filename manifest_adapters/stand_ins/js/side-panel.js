// chrome.sidePanel on Firefox's sidebar. Firefox keeps each tab's page for as long as Chrome keeps its options, so
// that page is the whole state: a disabled panel is no-panel.html, with the panel's own path in its query.
globalThis[Symbol.for("stand-ins")]?.use((kit) => {
  "use strict";

  const { chrome } = kit;
  const { sidebarAction: sidebar, action, tabs, windows, runtime, extension } = chrome;
  if (!sidebar) return;
  const ROOT = runtime.getURL("");
  const NO_PANEL = runtime.getURL(`${kit.settings.folder}/no-panel.html`);
  const GLOBAL = -1;

  function optionsOf(url) {
    if (!url.startsWith(NO_PANEL)) return { enabled: true, path: url.replace(ROOT, "") };
    const query = new URL(url).searchParams;
    return { enabled: !query.has("disabled"), ...(query.has("path") && { path: query.get("path") }) };
  }

  function urlOf({ enabled, path }) {
    if (enabled && path) return new URL(path, ROOT).href;
    return `${NO_PANEL}?${new URLSearchParams({ ...(!enabled && { disabled: "" }), ...(path && { path }) })}`;
  }

  // The sidebar opens only while a click is being handled, which leaves no time to ask anything. A click that wakes
  // the background comes before any answer could, so what it depends on is copied to the one store that is read at once.
  const COPY = "stand-ins side panel";
  const known = readCopy();
  function readCopy() {
    try {
      const pages = localStorage.getItem(COPY);
      return { opensOnClick: pages !== null, pages: new Map(JSON.parse(pages)) };
    } catch {
      return { opensOnClick: false, pages: new Map() };
    }
  }
  function writeCopy() {
    try {
      if (known.opensOnClick) localStorage.setItem(COPY, JSON.stringify([...known.pages]));
      else localStorage.removeItem(COPY);
    } catch {
      // The store is full or switched off, which costs only the click that wakes the background.
    }
  }
  const hasPanel = (tabId) => !(known.pages.get(tabId) ?? known.pages.get(GLOBAL))?.startsWith(NO_PANEL);
  const [onOpened, opened] = kit.event("sidePanel.onOpened");
  const [onClosed, closed] = kit.event("sidePanel.onClosed");
  const heardWhileLoading = new Map();
  const hearers = {
    page(tabId, url) {
      for (const pages of [known.pages, heardWhileLoading]) pages.set(tabId, url);
    },
    behavior: (opensOnClick) => Object.assign(known, { opensOnClick }),
    opened,
    closed,
  };
  const channel = new BroadcastChannel("stand-ins side panel");
  channel.onmessage = ({ data: [news, ...args] }) => hearers[news](...args);
  function tell(news, ...args) {
    hearers[news](...args);
    channel.postMessage([news, ...args]);
    if (news === "page" || news === "behavior") writeCopy();
  }

  async function pageOf(tabId) {
    try {
      return await sidebar.getPanel(tabId == null ? {} : { tabId });
    } catch {
      throw new Error(`No tab with id: ${tabId}.`);
    }
  }

  async function load() {
    const [opensOnClick, page, all] = await Promise.all([kit.recall("opensOnClick"), pageOf(), tabs.query({})]);
    const pages = new Map([[GLOBAL, page]]);
    const note = async ({ id }) => {
      const own = await pageOf(id).catch(() => page);
      if (own !== page) pages.set(id, own);
    };
    await Promise.all(all.map(note));
    Object.assign(known, { opensOnClick: Boolean(opensOnClick), pages: new Map([...pages, ...heardWhileLoading]) });
    if (kit.isBackground) writeCopy();
  }
  const loaded = load().catch(reportError);
  const inTurn = kit.queue(loaded);
  let unfinished = 1;
  loaded.then(() => unfinished--);

  // A page may close its own sidebar at any time; `sidebarAction.close` needs a click.
  function closeIn(windowId) {
    for (const view of extension.getViews({ type: "sidebar", windowId })) view.close();
  }

  const asWritten = async (path) => (await kit.recall(`panel ${path}`)) ?? path;

  async function setOptions({ tabId, path, enabled }) {
    const before = optionsOf(await pageOf(tabId));
    // In Chrome a tab's first options are enabled, whatever the global ones say.
    const wasEnabled = before.enabled || (tabId != null && !known.pages.has(tabId));
    const panel = urlOf({ enabled: enabled ?? wasEnabled, path: path ?? before.path });
    tell("page", tabId ?? GLOBAL, panel);
    if (enabled === false) {
      for (const tab of await tabs.query({ active: true })) if (!hasPanel(tab.id)) closeIn(tab.windowId);
    }
    await sidebar.setPanel(tabId == null ? { panel } : { tabId, panel });
    // Chrome gives a path back as it was written.
    const given = optionsOf(panel).path;
    if (path && path !== (await asWritten(given))) await kit.remember(`panel ${given}`, path);
  }

  // In Chrome the panel takes the click from a popup too.
  const yieldPopup = (yields) => action?.setPopup({ popup: yields ? "" : null });

  const PLACE = { tabId: "number", windowId: "number" };
  async function checkPlace({ tabId, windowId }) {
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
        kit.expect("sidePanel.setOptions", options, { tabId: "number", path: "string", enabled: "boolean" });
        const copy = { ...options };
        unfinished++;
        return inTurn(() => setOptions(copy)).finally(() => unfinished--);
      },

      getOptions(options) {
        kit.expect("sidePanel.getOptions", options, { tabId: "number" });
        const { tabId } = options;
        return inTurn(async () => {
          const page = await pageOf(tabId).catch(() => pageOf());
          if (page === NO_PANEL) return {};
          const { enabled, path } = optionsOf(page);
          return { enabled, ...(path && { path: await asWritten(path) }), ...(known.pages.has(tabId) && { tabId }) };
        });
      },

      setPanelBehavior(behavior) {
        kit.expect("sidePanel.setPanelBehavior", behavior, { openPanelOnActionClick: "boolean" });
        const opensOnClick = behavior.openPanelOnActionClick;
        return inTurn(async () => {
          if (opensOnClick == null || opensOnClick === known.opensOnClick) return;
          tell("behavior", opensOnClick);
          await Promise.all([kit.remember("opensOnClick", opensOnClick), yieldPopup(opensOnClick)]);
        });
      },

      getPanelBehavior: () => inTurn(() => ({ openPanelOnActionClick: known.opensOnClick })),

      open(options) {
        kit.expect("sidePanel.open", options, PLACE);
        const { tabId, windowId } = options;
        const mayOpen = (tabId ?? windowId) != null && (unfinished > 0 || hasPanel(tabId));
        const refused = mayOpen && sidebar.open().catch(() => true);
        return inTurn(async () => {
          const inWindow = await checkPlace({ tabId, windowId });
          if (!hasPanel(tabId)) {
            throw new Error(`No active side panel for ${tabId == null ? `windowId: ${windowId}` : `tabId: ${tabId}`}`);
          }
          if ((await refused) && !(await sidebar.isOpen({ windowId: inWindow }))) {
            throw new Error(
              "`sidePanel.open()` may only be called in response to a user gesture. " +
                "In Firefox a gesture does not outlast an await or a message.",
            );
          }
        });
      },

      close(options) {
        kit.expect("sidePanel.close", options, PLACE);
        return inTurn(async () => closeIn(await checkPlace(options)));
      },
    }),
  };

  if (action) {
    const takesClick = (tab) => known.opensOnClick && hasPanel(tab.id);
    if (kit.isBackground) {
      action.onClicked.addListener((tab) => void (takesClick(tab) && sidebar.toggle()));
      // Firefox forgets the popup's setting when it closes or the extension is updated.
      const restore = () => inTurn(() => known.opensOnClick && yieldPopup(true));
      runtime.onStartup.addListener(restore);
      runtime.onInstalled.addListener(restore);
    }
    kit.gate(action.onClicked, (listener, [tab, ...rest]) => (takesClick(tab) ? undefined : listener(tab, ...rest)));
  }

  if (window === top && extension.getViews({ type: "sidebar" }).includes(window)) {
    Promise.all([windows.getCurrent(), runtime.getBackgroundPage()]).then(([{ id: windowId }]) => {
      const info = { windowId, path: location.pathname };
      tell("opened", info);
      addEventListener("pagehide", () => tell("closed", info));
    }, reportError);
  }
});
