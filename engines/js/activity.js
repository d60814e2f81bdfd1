// Runs in each of the extension's realms ahead of its code, and counts the work that has begun and not yet ended.
// biome-ignore lint/correctness/noUnusedVariables: each engine appends its own call.
function watchActivity() {
  const key = Symbol.for("orchestrator.activity");
  if (Object.hasOwn(globalThis, key)) return null;

  // In a Firefox content script `window` is not the global object, yet it holds the web APIs.
  const scope = globalThis.window ?? globalThis;
  const now = scope.performance.now.bind(scope.performance);
  const waits = new Set();
  const timers = new Map();
  let changes = 0;

  function begin(what, due = null, repeats = false) {
    const wait = { what, due, repeats };
    waits.add(wait);
    changes++;
    return () => {
      if (waits.delete(wait)) changes++;
    };
  }

  function intercept(owner, name, apply) {
    if (typeof owner?.[name] === "function") owner[name] = new Proxy(owner[name], { apply });
  }

  // An interval is waited for until its first tick.
  for (const name of ["setTimeout", "setInterval"]) {
    intercept(scope, name, (schedule, _self, [callback, delay, ...rest]) => {
      if (typeof callback !== "function") return schedule.call(scope, callback, delay, ...rest);
      const tick = function (...args) {
        forget(id);
        return callback.apply(this, args);
      };
      const id = schedule.call(scope, tick, delay, ...rest);
      timers.set(id, begin(name, now() + Math.max(delay | 0, 0), name === "setInterval"));
      return id;
    });
  }
  function forget(id) {
    timers.get(id)?.();
    timers.delete(id);
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    intercept(scope, name, (clear, _self, [id]) => {
      forget(Number(id));
      return clear.call(scope, id);
    });
  }

  // The caller gets the derived promise, so a rejection that it leaves unhandled is still reported.
  function awaitPromises(owner, label, names) {
    for (const name of names) {
      intercept(owner, name, (start, self, args) => {
        const promise = Reflect.apply(start, owner === scope ? scope : self, args);
        const end = begin(label + name);
        return promise.then(
          (value) => {
            end();
            return value;
          },
          (error) => {
            end();
            throw error;
          },
        );
      });
    }
  }
  awaitPromises(scope, "", ["fetch", "createImageBitmap"]);
  awaitPromises(globalThis.Response?.prototype, "Response.", ["json", "text", "blob", "arrayBuffer"]);
  awaitPromises(globalThis.WebAssembly, "WebAssembly.", ["compile", "instantiate", "instantiateStreaming"]);
  awaitPromises(scope.CacheStorage?.prototype, "caches.", ["open", "match"]);

  function awaitEvents(owner, name, what, events) {
    intercept(owner, name, (start, self, args) => {
      const result = Reflect.apply(start, self, args);
      // A synchronous request is over already.
      if (self.readyState === 4) return result;
      const end = begin(what);
      for (const event of events) (result ?? self).addEventListener(event, end, { once: true });
      return result;
    });
  }
  awaitEvents(globalThis.XMLHttpRequest?.prototype, "send", "XMLHttpRequest", ["loadend"]);
  awaitEvents(scope.IDBFactory?.prototype, "open", "indexedDB.open", ["success", "error", "blocked"]);
  awaitEvents(scope.IDBDatabase?.prototype, "transaction", "IDBTransaction", ["complete", "abort"]);

  // Neither browser reports a worker whose script is missing. Its only sign is an error event with no message.
  if (globalThis.window === globalThis && /-extension:$/.test(globalThis.location.protocol)) {
    globalThis.Worker = new Proxy(Worker, {
      construct(target, args, newTarget) {
        const worker = Reflect.construct(target, args, newTarget);
        const failure = new Error(`The worker's script ${args[0]} did not load.`);
        worker.addEventListener("error", (event) => event instanceof ErrorEvent || reportError(failure));
        return worker;
      },
    });
  }

  function state() {
    const rows = [...waits].map(({ what, due, repeats }) => ({
      what,
      due_in: due === null ? null : (due - now()) / 1000,
      repeats,
    }));
    if (scope.document && scope.document.readyState !== "complete")
      rows.push({ what: "page load", due_in: null, repeats: false });
    rows.sort((a, b) => (a.due_in ?? 0) - (b.due_in ?? 0));
    return JSON.stringify({ changes, waits: rows.slice(0, 50) });
  }
  Object.defineProperty(globalThis, key, { value: state });
  return { begin, intercept };
}
