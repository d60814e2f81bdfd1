// Firefox's sidebarAction on Chrome's side panel.
globalThis[Symbol.for("stand-ins")]?.use((/** @type {Kit} */ kit) => {
  "use strict";

  const { chrome } = kit;
  const { sidePanel, runtime, windows } = chrome;
  if (!sidePanel) return;
  const isOpen = async () => (await runtime.getContexts({ contextTypes: ["SIDE_PANEL"] })).length > 0;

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
    async setPanel({ tabId, panel }) {
      const url = new URL(panel || `/${runtime.getManifest().side_panel.default_path}`, location.href);
      await sidePanel.setOptions({ tabId, path: url.href.replace(runtime.getURL(""), ""), enabled: true });
    },
    getPanel: async ({ tabId }) => runtime.getURL((await sidePanel.getOptions({ tabId })).path),
  });
  if (globalThis.browser) globalThis.browser.sidebarAction = chrome.sidebarAction;
});
