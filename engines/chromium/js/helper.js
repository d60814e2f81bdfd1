// Run in a hidden page of chrome://extensions (up to clearClipboard) or of the extension, unless a comment says otherwise.
// biome-ignore lint/correctness/noUnusedVariables: the engine appends its own call.
function browserHelpers() {
  // An extension may uninstall itself.
  const info = (id) =>
    chrome.developerPrivate.getExtensionInfo(id).catch(() => ({ manifestErrors: [], runtimeErrors: [] }));
  const activeTab = async () => (await chrome.tabs.query({ active: true, lastFocusedWindow: true }))[0];
  const user = () => globalThis[Symbol.for("orchestrator.user")];
  const KEPT = Symbol.for("orchestrator.kept");

  function dispatch(events, hasWoken) {
    user().sendsWakingEvent = hasWoken;
    for (const [namespace, name, ...args] of events) {
      const suggest = name === "onInputChanged" ? [() => {}] : [];
      chrome[namespace]?.[name].dispatch(...args, ...suggest);
    }
    user().sendsWakingEvent = false;
  }

  const bookmarkOf = async (url) => (await chrome.bookmarks.search({ url }))[0];
  const CHANGES = {
    "bookmark add": (url) => chrome.bookmarks.create({ title: "A page", url }),
    async "bookmark edit"(url) {
      const { id } = await chrome.bookmarks.update((await bookmarkOf(url)).id, { title: "Renamed" });
      await chrome.bookmarks.move(id, { parentId: (await chrome.bookmarks.getTree())[0].children[0].id });
    },
    "bookmark remove": async (url) => chrome.bookmarks.remove((await bookmarkOf(url)).id),
    "history add": (url) => chrome.history.addUrl({ url }),
    "history remove": (url) => chrome.history.deleteUrl({ url }),
    "download remove": (url) => chrome.downloads.erase({ url }),
  };

  return {
    isInstalled: async (id) => "id" in (await info(id)),
    nameOf: async (id) => (await info(id)).name,
    async stateOf(id) {
      const { state, disableReasons } = await info(id);
      return disableReasons?.reloading ? "RELOADING" : state;
    },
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
    commandsWithShortcuts: async (id) =>
      (await info(id)).commands.filter((one) => one.isActive && one.keybinding).map((one) => one.name),
    setShortcut: (extensionId, commandName, keybinding) =>
      chrome.developerPrivate.updateExtensionCommand({ extensionId, commandName, keybinding }),
    awaitPaste() {
      globalThis[KEPT] = "";
      document.designMode = "on";
      getSelection().collapse(document.body);
      document.onpaste = (event) => {
        event.preventDefault();
        globalThis[KEPT] = event.clipboardData.getData("text/plain");
      };
    },
    pasted: () => globalThis[KEPT],
    clearClipboard() {
      document.oncopy = (event) => {
        event.preventDefault();
        event.clipboardData.setData("application/x-empty", "empty");
      };
      document.execCommand("copy");
    },

    activeTab,
    permissionWarnings: (manifest) => chrome.management.getPermissionWarningsByManifest(manifest),
    viewUrls: async (...contextTypes) =>
      (await chrome.runtime.getContexts({ contextTypes })).map((one) => one.documentUrl),
    badge: async () => (await chrome.action?.getBadgeText({ tabId: (await activeTab())?.id })) ?? "",
    alarms: async () => ((await chrome.alarms?.getAll()) ?? []).map(({ name }) => name),
    // An unpacked extension's alarm may be due at once.
    async fireAlarm(name) {
      const { periodInMinutes } = await chrome.alarms.get(name);
      const { promise: fired, resolve } = Promise.withResolvers();
      const listener = (alarm) => alarm.name === name && resolve(name);
      chrome.alarms.onAlarm.addListener(listener);
      await chrome.alarms.create(name, { when: Date.now(), periodInMinutes });
      await fired;
      chrome.alarms.onAlarm.removeListener(listener);
    },
    notificationIds: async () => Object.keys((await chrome.notifications?.getAll()) ?? {}),
    closeNotification: (id) => chrome.notifications.clear(id),
    async forgetSession() {
      await chrome.storage?.session.clear();
      const rules = (await chrome.declarativeNetRequest?.getSessionRules()) ?? [];
      if (rules.length)
        await chrome.declarativeNetRequest.updateSessionRules({ removeRuleIds: rules.map(({ id }) => id) });
      await chrome.action?.setBadgeText({ text: "" });
      if (await chrome.offscreen?.hasDocument()) await chrome.offscreen.closeDocument();
      const scripts = (await chrome.scripting?.getRegisteredContentScripts()) ?? [];
      const ids = scripts.filter((script) => !script.persistAcrossSessions).map(({ id }) => id);
      if (ids.length) await chrome.scripting.unregisterContentScripts({ ids });
    },

    async change(data, how, url) {
      if (data === "bookmark" && how !== "add" && !(await bookmarkOf(url))) return;
      await CHANGES[`${data} ${how}`](url);
    },

    async storage(areas) {
      const read = async (area) => [area, (await chrome.storage?.[area].get()) ?? {}];
      return Object.fromEntries(await Promise.all(areas.map(read)));
    },

    storeInSync: (items) => chrome.storage.sync.set(items),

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

    hasToolbar: async (windowId) => (await chrome.windows.get(windowId)).type === "normal",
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

    sendGesture: (name) => chrome.runtime.connect({ name }).postMessage(null),

    // Run in the extension of frame_ids.py.
    async frameId(tabId, url, began) {
      const func = () => [document.URL, performance.timeOrigin];
      const frames = await chrome.scripting
        .executeScript({ target: { tabId, allFrames: true }, func, injectImmediately: true })
        .catch(() => []);
      return frames.find(({ frameId, result }) => frameId && result?.[0] === url && result[1] === began)?.frameId;
    },

    // Run in any realm of the extension's that has its code.
    acceptPrompts: (accepts) => void Object.assign(user() ?? {}, { accepts }),

    // Run in the host page.
    download: (href) => Object.assign(document.createElement("a"), { href, download: "" }).click(),

    // Run in the worker.
    dispatch,
    async dispatchOnGesture(events, hasWoken, cause) {
      globalThis[KEPT] = new Promise((resolve) => user()[cause](() => resolve(dispatch(events, hasWoken))));
      // The browser has heard of the listener once it has answered a later call.
      await globalThis[Symbol.for("orchestrator.activity")].stateAfterQueuedWork();
    },
    gestureHandled: () => globalThis[KEPT],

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
