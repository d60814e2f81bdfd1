// Firefox's sidebarAction on Chrome's side panel.
globalThis[Symbol.for("stand-ins")]?.use((/** @type {Kit} */ kit) => {
  "use strict";

  const { chrome } = kit;
  const { sidePanel, runtime, windows } = chrome;
  if (!sidePanel) return;

  // Chromium gives a side panel's context no window, so each open panel holds a lock that names its own.
  const lockFor = (windowId) => `stand-ins side panel ${windowId}`;
  if (globalThis.document && window === top) {
    Promise.all([
      windows.getCurrent(),
      runtime.getContexts({ documentUrls: [location.href] }),
      chrome.tabs.getCurrent(),
    ]).then(([{ id }, contexts, tab]) => {
      const isPanel = !tab && contexts.some(({ contextType }) => contextType === "SIDE_PANEL");
      if (isPanel) navigator.locks.request(lockFor(id), { mode: "shared" }, () => new Promise(() => {}));
    });
  }
  /** @param {PanelTarget} [target] */
  async function isOpen({ windowId } = {}) {
    const { id } = await (windowId == null ? windows.getLastFocused() : windows.get(windowId));
    const [panels, { held }] = await Promise.all([
      runtime.getContexts({ contextTypes: ["SIDE_PANEL"] }),
      navigator.locks.query(),
    ]);
    const placed = held.filter(({ name }) => name.startsWith(lockFor("")));
    // A panel with no script holds no lock, and may be in any window.
    return placed.some(({ name }) => name === lockFor(id)) || panels.length > placed.length;
  }
  /** @param {PanelTarget} target */
  const tabsOf = async ({ tabId, windowId }) =>
    windowId == null
      ? [tabId]
      : (await chrome.tabs.query({ windowId })).sort((a, b) => b.active - a.active).map(({ id }) => id);

  // A user gesture is still active in a callback, but not after an await.
  /** @param {(target: { windowId: number }) => Promise<void>} run */
  const inWindow = (run) =>
    new Promise((resolve) => windows.getLastFocused(({ id: windowId }) => resolve(run({ windowId }))));
  const open = () => inWindow((target) => sidePanel.open(target));
  const close = () => inWindow((target) => sidePanel.close(target));

  chrome.sidebarAction = kit.methods("sidebarAction", {
    open,
    close,
    isOpen,
    toggle: () =>
      new Promise((resolve) =>
        runtime.getContexts({ contextTypes: ["SIDE_PANEL"] }, (shown) => resolve(shown.length ? close() : open())),
      ),
    async setPanel({ panel, ...target }) {
      if (target.windowId != null)
        kit.reportLoss("windowId", "a window's panel is set only for the tabs that it has now.");
      const url = new URL(panel || `/${runtime.getManifest().side_panel.default_path}`, location.href);
      const path = url.href.replace(runtime.getURL(""), "");
      for (const tabId of await tabsOf(target)) await sidePanel.setOptions({ tabId, path, enabled: true });
    },
    getPanel: async (target) => runtime.getURL((await sidePanel.getOptions({ tabId: (await tabsOf(target))[0] })).path),
  });
  if (globalThis.browser) globalThis.browser.sidebarAction = chrome.sidebarAction;
});
