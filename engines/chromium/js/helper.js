// Run in hidden pages: one of chrome://extensions for the first group, one of the extension's own for the second.
// biome-ignore lint/correctness/noUnusedVariables: the engine appends its own call.
function browserHelpers() {
  // An extension may uninstall itself.
  const info = (id) =>
    chrome.developerPrivate.getExtensionInfo(id).catch(() => ({ manifestErrors: [], runtimeErrors: [] }));
  const activeTab = async () => (await chrome.tabs.query({ active: true, lastFocusedWindow: true }))[0];

  return {
    manifestWarnings: async (id) => (await info(id)).manifestErrors.map((row) => row.message),
    runtimeErrors: async (id) => (await info(id)).runtimeErrors,

    async storage(areas) {
      const read = async (area) => [area, (await chrome.storage?.[area].get()) ?? {}];
      return Object.fromEntries(await Promise.all(areas.map(read)));
    },

    async forcePopup(popup) {
      const tabId = (await activeTab()).id;
      await chrome.action.enable(tabId);
      if (!(await chrome.action.getPopup({ tabId }))) await chrome.action.setPopup({ tabId, popup });
      await chrome.sidePanel?.setPanelBehavior({ openPanelOnActionClick: false });
    },

    async sidePanel(path) {
      const { id: tabId, windowId } = await activeTab();
      const options = { ...(await chrome.sidePanel.getOptions({})), ...(await chrome.sidePanel.getOptions({ tabId })) };
      const forced = options.enabled === false;
      if (forced) await chrome.sidePanel.setOptions({ tabId, path: options.path ?? path, enabled: true });
      return { forced, tabId, windowId };
    },
    openSidePanel: (tabId) => chrome.sidePanel.open({ tabId }),
    closeSidePanel: async (tabId, windowId) => {
      await chrome.sidePanel.close({ tabId }).catch(() => chrome.sidePanel.close({ windowId }));
    },
  };
}
