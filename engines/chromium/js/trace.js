// Reports each `chrome.*` call of one realm without changing what the extension sees.
// biome-ignore lint/correctness/noUnusedVariables: the prelude calls it.
function traceCalls(activity, prelude) {
  const { begin, changed, intercept } = activity;
  const { chrome, console, document } = globalThis;
  if (document?.currentScript?.getAttribute("src")?.endsWith(prelude.file)) document.currentScript.remove();
  const debug = console.debug.bind(console);
  const now = activity.clock.realTime;
  let batch = [];

  function flush() {
    if (batch.length) debug(prelude.marker, JSON.stringify(batch));
    batch = [];
  }
  function report(row) {
    if (batch.push(row) === 1) queueMicrotask(flush);
    if (batch.length === 200) flush();
  }

  // Capturing is the only way to hear a script element fail, and the log does not say what a failed request was for.
  globalThis.addEventListener(
    "error",
    (/** @type {Untyped} */ { target }) => {
      if (target?.localName === "script" && target.src) report({ unloaded: target.src });
    },
    true,
  );
  if (!chrome?.runtime?.id) return;
  const { runtime } = chrome;
  prelude.limitConsole(intercept, report, now);
  const wrappers = prelude.wrapping(intercept);
  const user = prelude.standForUser(intercept, wrappers, report, prelude);
  prelude.holdLeaving(intercept, (how) => debug(prelude.leavingMarker, how), prelude.natives);
  prelude.watchLateReplies(wrappers, report, now);
  const areas = ["local", "sync", "session"].map((name) => chrome.storage?.[name]);
  for (const event of [runtime.onMessage, chrome.storage?.onChanged, ...areas.map((area) => area?.onChanged)]) {
    wrappers.wrapListeners(event, (listener) => (...args) => {
      activity.loops.hearEvent();
      return listener(...args);
    });
  }
  if (globalThis.Clients) prelude.watchWaking(wrappers, report, user);
  const noteCallForReads = prelude.holdFirstReads(intercept, prelude.natives);

  // The answer comes by the same way as the extension's events. An offscreen document has only messages to ask with.
  const ask = chrome.i18n?.getAcceptLanguages ?? runtime.sendMessage.bind(runtime, "a".repeat(32), null);
  const { setTimeout, clearTimeout, Promise } = prelude.natives;
  activity.roundTrip = () =>
    new Promise((resolve) => {
      // An extension that has just been reloaded or removed leaves its content scripts unanswered.
      const timer = setTimeout(() => resolve(changed()), 1000);
      const done = () => resolve(clearTimeout(timer));
      try {
        ask().then(done, done);
      } catch {
        done();
      }
    });

  // A port's messages are no calls, so they are counted by themselves.
  function watchPort(port) {
    intercept(port, "postMessage", (post, self, args) => {
      changed();
      return Reflect.apply(post, self, args);
    });
    return port;
  }
  for (const owner of [runtime, chrome.tabs]) {
    intercept(owner, "connect", (call, self, args) => watchPort(Reflect.apply(call, self, args)));
  }
  wrappers.wrapListeners(runtime.onConnect, (listener) => (port) => listener(watchPort(port)));

  // Reading `lastError` silences Chromium's "Unchecked" report, so after our read that report is ours to make.
  function withLastError(finish, stack, run) {
    if (!("lastError" in runtime)) {
      finish();
      return run();
    }
    const error = runtime.lastError;
    finish(error?.message);
    let checked = !error;
    const get = () => {
      checked = true;
      return error;
    };
    Object.defineProperty(runtime, "lastError", { get, configurable: true, enumerable: true });
    try {
      return run();
    } finally {
      delete runtime.lastError;
      if (!checked) report({ unchecked: error.message, stack });
    }
  }

  const byStandIn = (stack) =>
    /\/chromium-stand-ins/.test(
      stack.split("\n").find((frame) => /-extension:/.test(frame) && !frame.includes(prelude.file)),
    );

  const startEmulated = (method) => {
    const name = `chrome.${method}`;
    const started = now();
    return (error) => report({ name, started, ended: now(), error, emulated: true });
  };
  prelude.watchStandIns(startEmulated, () => {});

  const callerFrames = (stack) =>
    stack
      .split("\n")
      .filter((frame) => frame.startsWith("    at ") && !frame.includes(prelude.file))
      .map((frame) => `\n${frame}`)
      .join("");

  // Findings name the line of these, though they succeed.
  const PLACED = /\.(connect|sendMessage|storage\.\w+\.set)$/;

  function traced(name, takesCallback) {
    return (call, self, args) => {
      const { stack } = new Error();
      const started = now();
      activity.loops.noteCall(name, stack);
      noteCallForReads(name);
      const end = begin(name);
      const finish = (error) => {
        end();
        // A stand-in's own calls are waited for, but are not the extension's.
        if (!byStandIn(stack))
          report({ name, started, ended: now(), error, stack: (error || PLACED.test(name)) && stack });
      };
      // This call has no promise, and only through a callback can its failure be tied to its place.
      if (name === "chrome.contextMenus.create" && args.length === 1) args.push(() => {});
      const callback = takesCallback && typeof args.at(-1) === "function" ? args.at(-1) : null;
      if (callback) {
        args[args.length - 1] = (...values) => withLastError(finish, stack, () => callback(...values));
      }
      let result;
      try {
        result = Reflect.apply(call, self, args);
      } catch (error) {
        finish(error.message);
        throw error;
      }
      if (callback) return result;
      if (typeof result?.then !== "function") {
        finish();
        return result;
      }
      return result.then(
        (value) => {
          finish();
          return value;
        },
        (error) => {
          finish(error?.message ?? String(error));
          // Chromium's own error has no stack, and would be placed wherever the promise was last passed on.
          if (error instanceof Error && !error.stack?.includes("-extension:"))
            error.stack = `${error}${callerFrames(stack)}`;
          throw error;
        },
      );
    };
  }

  function traceAll(owner, path, depth) {
    for (const key in owner) {
      // Constructors and constants begin with a capital.
      if (key === "lastError" || !/^[a-z]/.test(key)) continue;
      const value = owner[key];
      if (typeof value === "function") {
        if (depth > 0 && !/^(hasListeners?|dispatch)$/.test(key)) {
          intercept(owner, key, traced(`${path}.${key}`, !key.endsWith("Listener")));
        }
      } else if (value && typeof value === "object" && depth < 4 && path + key !== "chromeapp") {
        traceAll(value, `${path}.${key}`, depth + 1);
      }
    }
  }

  // Scripts that the extension adds at run time get the prelude too, and no answer of Chromium's shows it.
  const hidden = (scripts) => {
    for (const entry of scripts ?? []) if (entry.js) entry.js = entry.js.filter((file) => !file.endsWith(prelude.file));
    return scripts;
  };
  const fileFor = ({ world }) => (world === "MAIN" ? prelude.fileForMainWorld : prelude.file);
  const prefixed = (scripts) =>
    Array.isArray(scripts)
      ? scripts.map((entry) => (entry?.js?.length ? { ...entry, js: [fileFor(entry), ...entry.js] } : entry))
      : scripts;
  const tag = `<script src="/${prelude.file}"></script>`;
  intercept(globalThis.Response?.prototype, "text", (read, self) =>
    read.call(self).then((text) => text.replace(tag, "")),
  );
  intercept(runtime, "getManifest", (call, self, args) => {
    const manifest = Reflect.apply(call, self, args);
    hidden(manifest?.content_scripts);
    return manifest;
  });
  for (const name of ["registerContentScripts", "updateContentScripts"]) {
    intercept(chrome.scripting, name, (call, self, [scripts, ...rest]) => call.call(self, prefixed(scripts), ...rest));
  }
  wrappers.changeResult(chrome.scripting, "getRegisteredContentScripts", hidden);
  intercept(chrome.scripting, "executeScript", (call, self, args) => {
    const injected = args[0]?.func ?? args[0]?.function;
    if (typeof injected === "function") report({ injected: String(injected) });
    const { target, world, injectImmediately } = args[0] ?? {};
    try {
      call.call(self, { target, world, injectImmediately, func: prelude.run }).catch(() => {});
    } catch {
      // The extension's own call, next, throws for the same reason.
    }
    return Reflect.apply(call, self, args);
  });

  // controls.js calls it for every element, and those calls are not the extension's.
  Object.defineProperty(globalThis, Symbol.for("orchestrator.dom"), { value: { ...chrome.dom } });
  traceAll(chrome, "chrome", 0);
}
