// What the stand-ins share: Chrome's calling conventions, and state that the extension's own code does not see.
(() => {
  "use strict";

  const KIT = Symbol.for("stand-ins");
  // The extension's code may replace any global.
  const { chrome, Error, Promise, console, indexedDB, reportError } = globalThis;
  if (!chrome?.runtime?.id || globalThis[KIT]) return;

  const FRAME = /((?:moz|chrome)-extension:\/\/[^\s)]+):(\d+):(\d+)/g;
  /** @param {Error} error */
  const framesOf = (error) => [...String(error.stack).matchAll(FRAME)];
  const OWN_FILE = /^[^/]+\/\/[^/]+\/(firefox|chromium)-stand-ins(-\d+)?\//;

  // The console should show the author's line, not one of ours. `site` is an error created during the call.
  /** @param {unknown} error @param {Error} site */
  function atCallerLine(error, site) {
    const [, fileName, line, column] = framesOf(site).find((frame) => !OWN_FILE.test(frame[1])) ?? [];
    if (!fileName || !(error instanceof Error)) return error;
    return Object.assign(error, { fileName, lineNumber: Number(line), columnNumber: Number(column) });
  }

  /** @type {Kit["withCallerLine"]} */
  function withCallerLine(run) {
    const site = new Error();
    /** @param {unknown} error */
    const rethrow = (error) => {
      throw atCallerLine(error, site);
    };
    try {
      const result = run();
      return result instanceof Promise ? result.catch(rethrow) : result;
    } catch (error) {
      return rethrow(error);
    }
  }

  /** @param {() => void} callback @param {Error} error */
  function callWithLastError(callback, error) {
    const original = Object.getOwnPropertyDescriptor(chrome.runtime, "lastError");
    let checked = false;
    const get = () => {
      checked = true;
      return error;
    };
    Object.defineProperty(chrome.runtime, "lastError", { get, configurable: true, enumerable: true });
    try {
      callback();
    } finally {
      delete chrome.runtime.lastError;
      if (original) Object.defineProperty(chrome.runtime, "lastError", original);
      if (!checked) reportError(Object.assign(error, { message: `Unchecked runtime.lastError: ${error.message}` }));
    }
  }

  /** @param {Untyped} request */
  const resultOf = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = request.oncomplete = () => resolve(request.result);
      request.onerror = request.onabort = () => reject(request.error);
    });

  /** @type {Promise<IDBDatabase> | undefined} */
  let database;
  /** @param {IDBTransactionMode} mode */
  async function transaction(mode) {
    database ??= resultOf(
      Object.assign(indexedDB.open("stand-ins", 1), {
        onupgradeneeded: ({ target }) => target.result.createObjectStore("state"),
      }),
    );
    return (await database).transaction("state", mode);
  }

  const reported = new Set();
  /** @type {Kit} */
  const kit = {
    chrome,
    settings: {},
    isBackground: !globalThis.document || (window === top && chrome.extension?.getBackgroundPage?.() === window),
    use: (provide) => provide(kit),

    // Each call that the extension makes is either answered by a stand-in, or forwarded unchanged to the browser.
    answer: (_name, run) => run(),
    forward: (call, args) => call(...args),
    withCallerLine,

    // Function is lost here and now. Nothing is said of a loss that the adapter has listed already.
    reportLoss(name, message) {
      if (reported.has(name) || kit.settings.listedLosses.includes(name)) return;
      reported.add(name);
      console.error(`Reduced in this browser: ${message}`);
    },

    // A function with Chrome's two forms: it returns a promise, or takes a callback and sets lastError.
    method:
      (name, implementation) =>
      (...args) => {
        const callback = typeof args.at(-1) === "function" ? args.pop() : null;
        const outcome = withCallerLine(() => kit.answer(name, () => implementation(...args)));
        if (!callback) return outcome;
        outcome.then(
          (value) => (value === undefined ? callback() : callback(value)),
          (error) => callWithLastError(callback, error),
        );
      },

    methods: (namespace, implementations) =>
      Object.fromEntries(
        Object.entries(implementations).map(([name, run]) => [name, kit.method(`${namespace}.${name}`, run)]),
      ),

    // `shape` gives each property's `typeof`, with a `!` for one that is required.
    checkShape(name, value, shape) {
      /** @param {string} fault */
      const fail = (fault) => {
        throw new TypeError(`Error in invocation of ${name}: ${fault}`);
      };
      if (typeof value !== "object" || value === null) fail("No matching signature.");
      for (const key of Object.keys(value)) if (!(key in shape)) fail(`Unexpected property: '${key}'.`);
      for (const [key, declared] of Object.entries(shape)) {
        const type = declared.replace("!", "");
        if (value[key] == null && type !== declared) fail(`Missing required property '${key}'.`);
        if (value[key] != null && typeof value[key] !== type) fail(`Property '${key}' must be of type ${type}.`);
      }
    },

    constants: (...values) =>
      Object.fromEntries(values.map((value) => [value.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toUpperCase(), value])),

    // Returns the event for the extension, and the function that fires it.
    event(name) {
      /** @type {Set<AnyFunction>} */
      const listeners = new Set();
      /** @type {ExtensionEvent} */
      const event = {
        addListener: (listener) => kit.answer(`${name}.addListener`, () => void listeners.add(listener)),
        removeListener: (listener) => kit.answer(`${name}.removeListener`, () => void listeners.delete(listener)),
        hasListener: (listener) => listeners.has(listener),
        hasListeners: () => listeners.size > 0,
      };
      /** @param {unknown[]} args */
      const fire = (...args) => {
        for (const listener of listeners) queueMicrotask(() => listener(...args));
      };
      return [event, fire];
    },

    // From now on `guard(listener, args)` decides whether, and when, a listener of the browser's event runs.
    guardListeners(event, guard) {
      const { addListener, removeListener, hasListener } = event;
      const wrappers = new WeakMap();
      /** @param {AnyFunction} listener */
      const wrapperOf = (listener) => {
        if (typeof listener !== "function") return listener;
        if (!wrappers.has(listener)) wrappers.set(listener, (...args) => guard(listener, args));
        return wrappers.get(listener);
      };
      for (const [name, call] of Object.entries({ addListener, removeListener, hasListener })) {
        event[name] = (listener, ...rest) => withCallerLine(() => kit.forward(call, [wrapperOf(listener), ...rest]));
      }
    },

    // Shared state is kept in the background, which a page's call wakes. Arguments and results are copied, because an
    // object becomes unusable when the page that created it closes.
    services: {},
    addServices: (services) => Object.assign(kit.services, services),
    async inBackground(service, ...args) {
      const page = kit.isBackground ? globalThis : await chrome.runtime.getBackgroundPage();
      if (!page) throw new Error("A private window cannot reach the extension's background in Firefox.");
      try {
        return structuredClone(await page[KIT].services[service](...page.structuredClone(args)));
      } catch (error) {
        throw new Error(error.message);
      }
    },

    // Runs tasks one at a time, in order.
    queue(first = Promise.resolve()) {
      let last = first;
      return (task) => {
        const outcome = last.then(task);
        last = outcome.catch(() => {});
        return outcome;
      };
    },

    readState: async (key) => resultOf((await transaction("readonly")).objectStore("state").get(key)),
    async writeState(key, value) {
      const writing = await transaction("readwrite");
      writing.objectStore("state").put(value, key);
      await resultOf(writing);
    },
  };
  globalThis[KIT] = kit;
})();
