// The event that wakes a worker races the reads of storage that its script makes as it starts. Here the event wins.
// The answers wait only until the worker's next call or write, so that no later answer overtakes them.
// biome-ignore lint/correctness/noUnusedVariables: the prelude calls it.
function holdFirstReads(intercept, { setTimeout, Promise }) {
  // As in engines/firefox/js/held-reads.js.
  const LONGEST_HOLD_MS = 250;
  if (/** @type {Untyped} */ (globalThis).serviceWorker?.state !== "activated") return () => {};
  const { promise: released, resolve } = Promise.withResolvers();
  let isFirstRun = true;
  let isHeld = true;
  const release = () => {
    isHeld = false;
    resolve(null);
  };
  const endFirstRun = () => {
    isFirstRun = false;
  };
  globalThis.scheduler.postTask(endFirstRun, { priority: "user-blocking" });
  setTimeout(release, LONGEST_HOLD_MS);

  for (const name of ["local", "sync", "session"]) {
    intercept(chrome.storage?.[name], "get", (call, self, args) => {
      if (!isHeld) return Reflect.apply(call, self, args);
      const callback = typeof args.at(-1) === "function" && args.pop();
      if (!callback) return Reflect.apply(call, self, args).then((items) => released.then(() => items));
      const mustWait = () => isHeld && !("lastError" in chrome.runtime);
      return call.call(self, ...args, (items) => (mustWait() ? released.then(() => callback(items)) : callback(items)));
    });
  }
  return (calledName) => {
    if (!isFirstRun || /\.storage\.\w+\.(set|remove|clear)$/.test(calledName)) release();
  };
}
