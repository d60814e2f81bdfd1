// Reports the worker's listeners that come after its script's first run, and the events that reach the others.
// biome-ignore lint/correctness/noUnusedVariables: the prelude calls it.
function watchWaking({ wrapListeners }, report, user) {
  const EVENTS = `action.onClicked alarms.onAlarm bookmarks.onCreated commands.onCommand contextMenus.onClicked
    cookies.onChanged downloads.onCreated history.onVisited notifications.onButtonClicked notifications.onClicked
    omnibox.onInputEntered runtime.onStartup tabs.onActivated tabs.onCreated tabs.onRemoved windows.onCreated`;
  let hasStarted = false;
  const start = () => {
    hasStarted = true;
  };
  // A timer could come after the answer to the script's first call.
  globalThis.scheduler.postTask(start, { priority: "user-blocking" });
  for (const path of EVENTS.split(/\s+/)) {
    const [namespace, name] = path.split(".");
    wrapListeners(chrome[namespace]?.[name], (listener) => {
      const isLate = hasStarted;
      if (isLate) report({ lateListener: path, stack: new Error().stack });
      return (...args) => {
        // Chromium sends the event that woke the worker as soon as its script has run.
        if (isLate && user.sendsWakingEvent) return;
        // On a busy machine a late listener now and then gets it all the same.
        if (!isLate) report({ heard: path });
        return listener(...args);
      };
    });
  }
}
