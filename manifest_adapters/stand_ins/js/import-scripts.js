// importScripts for an event page. A page cannot load a script synchronously, so each file that the worker
// may import is loaded ahead of it as a function, and runs here when it is asked for.
(() => {
  "use strict";

  // Imported code may replace any global.
  const { Error, URL, SyntaxError, decodeURIComponent } = globalThis;
  const { defineProperty, getOwnPropertyDescriptor } = Object;

  // A worker has none of these, so its code is free to use them as variables. A page would turn `name` and
  // `status` into strings, ignore writes to `history`, and already have values for the rest.
  const pageOnly = new Set(
    `closed event external frames history length localStorage menubar name opener parent screen scrollbars
    sessionStorage status statusbar toolbar`.split(/\s+/),
  );

  /** @type {Map<string, ImportedScript & { run: () => void }>} */
  const scripts = new Map();
  const vars = new Set();
  const lexicals = new Set();
  /** @type {URL} */
  let workerUrl;

  /** @param {(string | URL)[]} urls */
  function importScripts(...urls) {
    for (const url of urls.map((text) => new URL(text, workerUrl))) {
      const script = url.protocol === workerUrl.protocol && url.host === workerUrl.host && scripts.get(pathOf(url));
      if (!script) {
        throw atCallerLine(loadError(url));
      }
      declare(script);
      script.vars.forEach(createVariable);
      script.run();
    }
  }

  /** @param {URL} url */
  function pathOf(url) {
    try {
      return decodeURIComponent(url.pathname).replace(/\/+/g, "/").slice(1);
    } catch {
      return url.pathname.slice(1);
    }
  }

  /** @param {URL} url */
  function loadError(url) {
    const name = url.host === workerUrl.host ? pathOf(url) : url.href;
    const error = new Error(
      `importScripts cannot load ${name}: the file is missing or does not parse, ` +
        "or no call names it with a literal string, which Firefox needs.",
    );
    error.name = "NetworkError";
    return error;
  }

  // The console should show the author's line, not one of this file.
  /** @param {GeckoError} error */
  function atCallerLine(error) {
    const frames = error.stack.split("\n").map((frame) => /@(.+):(\d+):\d+$/.exec(frame));
    const caller = frames.find((frame) => frame && frame[1] !== error.fileName);
    if (!caller) {
      return error;
    }
    const moved = new error.constructor(error.message, caller[1], Number(caller[2]));
    moved.name = error.name;
    return moved;
  }

  /** @param {ImportedScript} script */
  function declare(script) {
    const duplicate =
      script.lexicals.find((name) => lexicals.has(name) || vars.has(name)) ??
      script.vars.find((name) => lexicals.has(name));
    if (duplicate !== undefined) {
      throw atCallerLine(
        new SyntaxError(`Identifier '${duplicate}' has already been declared (importing ${script.path})`),
      );
    }
    for (const name of script.vars) vars.add(name);
    for (const name of script.lexicals) lexicals.add(name);
  }

  /** @param {string} name */
  function createVariable(name) {
    const existing = getOwnPropertyDescriptor(globalThis, name);
    if (!existing || (existing.configurable && existing.get)) {
      const value = existing && !pageOnly.has(name) ? globalThis[name] : undefined;
      defineProperty(globalThis, name, { value, writable: true, enumerable: true, configurable: false });
    }
  }

  /** @param {ImportedScript} worker */
  importScripts.startWorker = (worker) => {
    workerUrl = new URL(`/${worker.path.split("/").map(encodeURIComponent).join("/")}`, location.href);
    declare(worker);
  };

  /** @param {ImportedScript} script @param {() => void} run */
  importScripts.register = (script, run) => {
    scripts.set(script.path, { ...script, run });
  };

  globalThis.importScripts = importScripts;
})();
