// Traces API calls below the extension's own objects, so that it can see no difference.
import { holdOfFirstReads, unlessHeld } from "./held-reads.js";
import { begin, loopsIn, placeIn, realms, report } from "./realms.js";
import { gecko, isStandIn } from "./support.js";

// Whether a stand-in is passing the extension's own call on, unchanged.
let forwarding = false;

function startCall(realm, name, caller, { emulated = false, hidden = false }) {
  const time = Date.now();
  const started = ChromeUtils.now();
  const end = begin(realm, `chrome.${name}`);
  return (error) => {
    end();
    const took = ChromeUtils.now() - started;
    if (!hidden) report(realm, { type: "call", time, name, took, error, emulated, ...placeIn(realm, caller) });
  };
}

function wholeStack(frame = Components.stack) {
  if (!frame) return null;
  const { filename: source, lineNumber: line, columnNumber: column } = frame;
  return { source, line, column, parent: wholeStack(frame.caller ?? null) };
}

// The stand-ins carry no tracing. The script that watches them takes these two functions off the window again.
export function traceStandIns(realm, window) {
  const starting = (name) => {
    const caller = wholeStack();
    const hidden = isStandIn(placeIn(realm, caller)?.url);
    return Cu.exportFunction(startCall(realm, name, caller, { emulated: true, hidden }), window);
  };
  const setForwarding = (value) => {
    forwarding = value;
  };
  Cu.exportFunction(starting, window, { defineAs: "orchestratorStart" });
  Cu.exportFunction(setForwarding, window, { defineAs: "orchestratorForwarding" });
  Services.scriptloader.loadSubScript("resource://orchestrator/stand-ins.js", window);
}

const isLate = (realm, context) => realm.wasAnswered || context.contentWindow?.document.readyState === "complete";

export function traceCalls() {
  const { BaseContext } = gecko("ExtensionCommon").ExtensionCommon;
  const { ChildAPIManager } = gecko("ExtensionChild");
  let current = null;
  let isRead = false;
  let hold = null;

  const { wrapPromise } = BaseContext.prototype;
  BaseContext.prototype.wrapPromise = function (given, callback) {
    const promise = current && isRead ? unlessHeld(given, hold) : given;
    if (current) {
      const finish = current;
      current = null;
      const realm = realms.get(this.innerWindowID);
      promise.then(
        () => {
          if (realm) realm.wasAnswered = true;
          finish();
        },
        (error) => finish(error?.message ?? String(error)),
      );
    }
    return wrapPromise.call(this, promise, callback);
  };

  const traced =
    (realm, context, name, call) =>
    (...args) => {
      // The user takes the name that the dialog suggests.
      if (name === "downloads.download") args[0] = [{ ...args[0][0], saveAs: false }];
      // These would start the desktop's programs.
      if (/^downloads\.(open|show|showDefaultFolder)$/.test(name))
        return context.wrapPromise(Promise.resolve(), args[1]);
      const injected = name === "scripting.executeScript" && args[0][0]?.func;
      if (injected) report(realm, { type: "injected", text: String(Cu.waiveXrays(injected)) });
      const caller = context.getCaller();
      if (
        name.endsWith(".addListener") &&
        realm.view === "background" &&
        isLate(realm, context) &&
        !isStandIn(caller?.source)
      )
        report(realm, { type: "late-listener", name: name.replace(/\.addListener$/, ""), ...placeIn(realm, caller) });
      const byStandIn = isStandIn(caller?.source);
      // A stand-in's own calls are waited for, but are not the extension's.
      const stack = byStandIn ? wholeStack() : caller;
      const hidden = byStandIn && (!forwarding || isStandIn(placeIn(realm, stack)?.url));
      const { url, line, column } = placeIn(realm, stack) ?? {};
      for (const loops of loopsIn(realm)) loops.noteCall(name, `${url}:${line}:${column}`);
      const finish = startCall(realm, name, stack, { hidden });
      const outer = current;
      current = finish;
      isRead = /^storage\.\w+\.get$/.test(name);
      hold = realm.view === "background" && holdOfFirstReads(realm, name, !isLate(realm, context));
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
