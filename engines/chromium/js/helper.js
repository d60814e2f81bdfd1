// Run in a hidden page of chrome://extensions (up to forgetRuntimeErrors) or of the extension, unless a comment says otherwise.
// biome-ignore lint/correctness/noUnusedVariables: the engine appends its own call.
function browserHelpers() {
  // An extension may uninstall itself.
  const info = (id) =>
    chrome.developerPrivate.getExtensionInfo(id).catch(() => ({ manifestErrors: [], runtimeErrors: [] }));
  const activeTab = async () => (await chrome.tabs.query({ active: true, lastFocusedWindow: true }))[0];

  return {
    isInstalled: async (id) => "id" in (await info(id)),
    stateOf: async (id) => (await info(id)).state,
    // On macOS Chromium discards the profile's setting.
    enterDeveloperMode: () => chrome.developerPrivate.updateProfileConfiguration({ inDeveloperMode: true }),
    async installFacts(id) {
      const { manifestErrors, fileAccess } = await info(id);
      return { warnings: manifestErrors.map((row) => row.message), readsFiles: Boolean(fileAccess?.isActive) };
    },
    reloaded: async (id) =>
      (await info(id)).state === "ENABLED" &&
      !(await chrome.developerPrivate.reload(id, { failQuietly: true, populateErrorForUnpacked: true })),
    manifestWarnings: async (id) => (await info(id)).manifestErrors.map((row) => row.message),
    runtimeErrors: async (id) => (await info(id)).runtimeErrors,
    forgetErrors: (extensionId) => chrome.developerPrivate.deleteExtensionErrors({ extensionId }),
    forgetRuntimeErrors: (extensionId) =>
      chrome.developerPrivate.deleteExtensionErrors({ extensionId, type: "RUNTIME" }),

    async storage(areas) {
      const read = async (area) => [area, (await chrome.storage?.[area].get()) ?? {}];
      return Object.fromEntries(await Promise.all(areas.map(read)));
    },

    async registeredScripts() {
      const scripts = (await chrome.scripting?.getRegisteredContentScripts()) ?? [];
      return scripts.map(({ excludeMatches, ...script }) => ({ ...script, exclude_matches: excludeMatches }));
    },

    async surfacesSet() {
      const tabId = (await activeTab())?.id;
      const panel = { ...(await chrome.sidePanel?.getOptions({})), ...(await chrome.sidePanel?.getOptions({ tabId })) };
      return { popup: await chrome.action?.getPopup({ tabId }), "side-panel": panel.enabled !== false && panel.path };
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

    async buttonOpens() {
      const tabId = (await activeTab()).id;
      // A page rule may have enabled it, which no API tells.
      if (!(await chrome.action.isEnabled(tabId))) {
        if (!chrome.declarativeContent) return "disabled";
        return (await chrome.action.getPopup({ tabId })) ? "popup-if-enabled" : null;
      }
      if ((await chrome.sidePanel?.getPanelBehavior())?.openPanelOnActionClick) {
        const panel = await chrome.sidePanel.getOptions({ tabId });
        if (panel.enabled && panel.path) return "side-panel";
      }
      return (await chrome.action.getPopup({ tabId })) ? "popup" : null;
    },
    shortcutOf: async (name) => (await chrome.commands.getAll()).find((command) => command.name === name)?.shortcut,

    // Menus cannot be listed, but an empty update is refused for an item that is not there.
    async menuItemId(written) {
      for (const id of [written, Number(written)]) {
        try {
          await chrome.contextMenus.update(id, {});
          return id;
        } catch {}
      }
      return null;
    },

    // Run in the worker.
    async dispatch(namespace, event, first) {
      chrome[namespace][event].dispatch(first, await activeTab());
    },

    // Run in DevTools' own page.
    async showPanels(origin) {
      // @ts-expect-error: the module is DevTools' own.
      const { InspectorView } = await import("./ui/legacy/legacy.js");
      const view = InspectorView.InspectorView.instance();
      const ids = view.tabbedPane.tabIds().filter((id) => id.startsWith(origin));
      for (const id of ids.toReversed()) await view.showPanel(id);
      return ids.length;
    },
  };
}
