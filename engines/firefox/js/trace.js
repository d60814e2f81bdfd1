// Traces API calls below the extension's own objects, so that it can see no difference.
import { begin, placeIn, realms, report } from "./realms.js";
import { gecko } from "./support.js";

export function traceCalls() {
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
