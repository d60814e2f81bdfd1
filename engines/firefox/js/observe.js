// Watches the extension from inside a child process: its realms, console, errors and API calls.
import { EventQueue, gecko, setTimeout } from "./support.js";

const ACTIVITY = Symbol.for("orchestrator.activity");
const INJECTED_CODE = /^(<anonymous code>|sandbox eval code)/;

// By inner window id. An entry outlives its window, whose last error may be reported after it has closed.
const realms = new Map();
const events = new EventQueue();
let lastFlush = 0;
let flushDue = false;

const parent = () => ChromeUtils.domProcessChild.getActor("Orchestrator");

export function flush() {
  const batch = events.drain();
  lastFlush = Date.now();
  if (batch.length) parent().sendAsyncMessage("events", batch);
}

// A lone row goes at once, since its script may spin or close its page next. A flood goes in batches.
function report(realm, event) {
  const { addonId, view, page } = realm;
  events.push({ time: Date.now(), ...event, addonId, view, page });
  if (Date.now() - lastFlush > 50) flush();
  else if (!flushDue) {
    flushDue = true;
    setTimeout(() => {
      flushDue = false;
      flush();
    }, 50);
  }
}

function realmFor(window, extension, view) {
  const id = window.windowGlobalChild.innerWindowId;
  if (realms.get(id)?.addonId !== extension.id) {
    const base = extension.baseURI.spec;
    const page = window.location.href;
    realms.set(id, { addonId: extension.id, base, view, page, globals: new Set(), calls: new Set(), changes: 0 });
    if (realms.size > 500) realms.delete(realms.keys().next().value);
    parent().sendAsyncMessage("realm", WebExtensionPolicy.isExtensionProcess);
  }
  return realms.get(id);
}

function watch(realm, global) {
  if (realm.globals.has(global)) return;
  realm.globals.add(global);
  Services.scriptloader.loadSubScript("resource://orchestrator/activity.js", global);
}

const isOurs = (extension) => WebExtensionPolicy.getByID(extension.id)?.temporarilyInstalled;

function watchPages() {
  const { ExtensionPageChild } = gecko("ExtensionPageChild");
  const { initExtensionContext } = ExtensionPageChild;
  ExtensionPageChild.initExtensionContext = function (extension, window) {
    initExtensionContext.call(this, extension, window);
    if (!isOurs(extension)) return;
    const context = this.extensionContexts.get(window.windowGlobalChild.innerWindowId);
    watch(realmFor(window, extension, context.isBackgroundContext ? "background" : "page"), window);
  };
}

function watchContentScripts() {
  const { contentScripts } = gecko("ExtensionContent").ExtensionContent;
  // The class that injects scripts is private, so it is reached through its first instance.
  contentScripts.get = function (matcher) {
    delete this.get;
    const script = this.get(matcher);
    const prototype = Object.getPrototypeOf(script);
    const { inject } = prototype;
    prototype.inject = function (context, reportExceptions = true) {
      if (!isOurs(this.extension) || !context.contentWindow) return inject.call(this, context, reportExceptions);
      const realm = realmFor(context.contentWindow, this.extension, "guest");
      const files = this.js.length ? this.js : (this.matcher.jsExecuteScriptSources ?? []).map(({ file }) => file);
      if (this.world === "MAIN") realm.mainWorldFiles = [...(realm.mainWorldFiles ?? []), ...files];
      watch(realm, this.world === "MAIN" ? context.contentWindow : context.cloneScope);
      const injected = inject.call(this, context, reportExceptions);
      const end = begin(realm, "content script");
      injected.then(end, (error) => {
        end();
        // `scripting.executeScript` resolves even when the script threw, and Firefox reports that nowhere.
        const unloaded = /^Unable to load script/.test(error?.message);
        if (reportExceptions ? unloaded : this.extension.manifestVersion > 2 && !unloaded) reportThrown(realm, error);
      });
      return injected;
    };
    return script;
  };
}

// Firefox consumes the promise that a listener returns, so an async listener's error is never "unhandled".
function watchListeners() {
  const { ChildAPIManager } = gecko("ExtensionChild");
  const { recvRunListener } = ChildAPIManager.prototype;
  ChildAPIManager.prototype.recvRunListener = function (data) {
    const outcome = recvRunListener.call(this, data);
    const realm = realms.get(this.context.innerWindowID);
    if (realm?.addonId === this.context.extension.id) outcome?.catch((error) => reportThrown(realm, error));
    return outcome;
  };
}

function reportThrown(realm, error) {
  // What a listener returned could not be sent on, which matters only to events that use the value.
  if (error?.name === "DataCloneError") return;
  const frames = [...String(error?.stack ?? "").matchAll(/@(.+):(\d+):(\d+)$/gm)].map((frame) => frame.slice(1));
  const where = [[error?.fileName, error?.lineNumber], ...frames]
    .map(([source, line, column]) => placeIn(realm, { source, line: Number(line), column: Number(column) }))
    .find(Boolean);
  const message = /^Unable to load script/.test(error?.message) ? error.message : String(error);
  report(realm, { type: "error", message, category: "content javascript", warning: false, ...where });
}

function begin(realm, what) {
  const call = { what };
  realm.calls.add(call);
  realm.changes++;
  return () => {
    realm.calls.delete(call);
    realm.changes++;
  };
}

function traceCalls() {
  const { BaseContext } = gecko("ExtensionCommon").ExtensionCommon;
  const { ChildAPIManager } = gecko("ExtensionChild");
  let current = null;

  const { wrapPromise } = BaseContext.prototype;
  BaseContext.prototype.wrapPromise = function (promise, callback) {
    if (current) {
      const finish = current;
      current = null;
      promise.then(
        () => finish(),
        (error) => finish(error?.message ?? String(error)),
      );
    }
    return wrapPromise.call(this, promise, callback);
  };

  const traced =
    (realm, context, name, call) =>
    (...args) => {
      const time = Date.now();
      const started = ChromeUtils.now();
      const caller = context.getCaller();
      const end = begin(realm, `chrome.${name}`);
      const finish = (error) => {
        end();
        report(realm, {
          type: "call",
          time,
          name,
          took: ChromeUtils.now() - started,
          error,
          ...placeIn(realm, caller),
        });
      };
      const outer = current;
      current = finish;
      let failure;
      try {
        return call(...args);
      } catch (error) {
        failure = error.message;
        throw error;
      } finally {
        // Still ours: the call made no promise, so it is over.
        if (current) finish(failure);
        current = outer;
      }
    };

  const { getImplementation } = ChildAPIManager.prototype;
  ChildAPIManager.prototype.getImplementation = function (namespace, name) {
    const api = getImplementation.call(this, namespace, name);
    const realm = realms.get(this.context.innerWindowID);
    if (realm?.addonId !== this.context.extension.id) return api;
    for (const method of [
      "callFunction",
      "callFunctionNoReturn",
      "callAsyncFunction",
      "addListener",
      "removeListener",
    ]) {
      const path = `${namespace}.${name}${method.endsWith("Listener") ? `.${method}` : ""}`;
      if (api[method]) api[method] = traced(realm, this.context, path, api[method].bind(api));
    }
    return api;
  };
}

// The innermost frame that is the extension's own.
function placeIn(realm, stack) {
  for (let frame = stack; frame; frame = frame.parent ?? frame.asyncParent) {
    const { source, line, column } = frame;
    if (source?.startsWith(realm.base)) return { url: source, line, column };
    // Firefox hides the names of scripts that run in the page's own world.
    if (INJECTED_CODE.test(source)) {
      const files = source.startsWith("<") ? new Set(realm.mainWorldFiles) : new Set();
      return files.size === 1 ? { url: [...files][0], line, column } : {};
    }
  }
  return null;
}

function realmOf(windowId, source) {
  const realm = realms.get(windowId);
  if (realm) return realm;
  // A script that the extension put into a page, a sandboxed frame, a worker, or a report that names no window.
  const address = source?.match(/moz-extension:\/\/([^/]+)\//);
  const policy = address && WebExtensionPolicy.getByHostname(address[1]);
  if (!policy?.temporarilyInstalled) return null;
  const known = [...realms.values()].findLast(({ addonId }) => addonId === policy.id);
  const view = WebExtensionPolicy.isExtensionProcess ? "page" : "guest";
  return { addonId: policy.id, base: address[0], view, page: source, ...(windowId ? null : known) };
}

function shown(value) {
  try {
    if (typeof value !== "object" || value === null) return String(value);
    const kind = ChromeUtils.getClassName(value, true);
    if (kind === "Object" || kind === "Array") return preview(Cu.waiveXrays(value), kind === "Array");
    return String(Cu.waiveXrays(value));
  } catch {
    return "[object]";
  }
}

// Read through descriptors, so that logging runs none of the extension's getters.
function preview(object, isArray) {
  const keys = Object.keys(object);
  const most = isArray ? 100 : 5;
  const items = keys.slice(0, most).map((key) => {
    const { value } = Object.getOwnPropertyDescriptor(object, key);
    let text = typeof value === "string" ? JSON.stringify(value) : null;
    if (typeof value === "object" && value) text = Array.isArray(value) ? `Array(${value.length})` : "Object";
    text ??= typeof value === "function" ? "" : String(value);
    return isArray ? text : `${key}: ${text}`;
  });
  const inside = [...items, ...(keys.length > most ? ["…"] : [])].join(", ");
  return isArray ? `[${inside}]` : `{${inside}}`;
}

function onConsole(row) {
  const realm = realmOf(row.innerID, row.filename);
  const place = realm && placeIn(realm, { source: row.filename, line: row.lineNumber, column: row.columnNumber });
  const isExtensions = realm && (place || realm.view !== "guest");
  if (!isExtensions && !row.filename?.startsWith("http")) return;
  const level = { warn: "warn", error: "error", assert: "error", info: "info", debug: "debug" }[row.level] ?? "log";
  const text = Array.from(row.arguments, shown).join(" ").slice(0, 4000);
  report(isExtensions ? realm : { view: "host" }, { type: "log", time: row.timeStamp, level, text, ...place });
}

function onMessage(row) {
  if (!(row instanceof Ci.nsIScriptError)) return;
  const { errorMessage: message, sourceName: source, category, stack } = row;
  const realm = realmOf(row.innerWindowID, `${source} ${stack?.source} ${message}`);
  if (!realm) return;
  const place = placeIn(realm, { source, line: row.lineNumber, column: row.columnNumber, parent: stack });
  // In the host page a row with another's address is the page's or Firefox's own. A refused call's has no address.
  const ownless = !source || source.startsWith("resource://orchestrator/") || message.includes(realm.base);
  if (!place && !ownless && (realm.view === "guest" || /^(resource|chrome):/.test(source))) return;
  const warning = Boolean(row.flags & (Ci.nsIScriptError.warningFlag | Ci.nsIScriptError.infoFlag));
  report(realm, { type: "error", message: message.slice(0, 4000), category, warning, ...place });
}

function watchLateHandlers() {
  const unhandled = new WeakMap();
  PromiseDebugging.addUncaughtRejectionObserver({
    onLeftUncaught(promise) {
      const global = Cu.getGlobalForObject(promise);
      const owns = ({ globals }) => [...globals].some((known) => !Cu.isDeadWrapper(known) && known === global);
      const realm = [...realms.values()].findLast(owns);
      if (realm) unhandled.set(promise, realm);
      return false;
    },
    onConsumed(promise) {
      const { reason } = PromiseDebugging.getState(promise);
      if (unhandled.has(promise))
        report(unhandled.get(promise), { type: "handled", reason: String(reason?.message ?? reason) });
    },
  });
}

export function activity() {
  const found = [];
  for (const [id, realm] of realms) {
    if (!WindowGlobalChild.getByInnerWindowId(id)?.isCurrentGlobal) {
      realm.globals.clear();
      continue;
    }
    const state = { changes: realm.changes, waits: [...realm.calls].slice(0, 50) };
    for (const global of realm.globals) {
      const own = Cu.isDeadWrapper(global) ? null : Cu.waiveXrays(global)[ACTIVITY]?.();
      const { changes = 0, waits = [] } = own ? JSON.parse(own) : {};
      state.changes += changes;
      state.waits.push(...waits);
    }
    found.push({ context: String(id), state });
  }
  return found;
}

export function observe() {
  watchPages();
  watchContentScripts();
  watchListeners();
  traceCalls();
  watchLateHandlers();
  const consoleStorage = Cc["@mozilla.org/consoleAPI-storage;1"].getService(Ci.nsIConsoleAPIStorage);
  consoleStorage.addLogEventListener(onConsole, Services.scriptSecurityManager.getSystemPrincipal());
  Services.console.registerListener(onMessage);
}
