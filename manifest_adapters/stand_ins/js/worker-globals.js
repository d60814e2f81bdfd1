// What a service worker has and an event page lacks: its address, its globals, and the install and activate events.
globalThis[Symbol.for("stand-ins")]?.use((/** @type {Kit} */ kit) => {
  "use strict";

  if (!kit.isBackground) return;
  const { runtime, extension, tabs, windows } = kit.chrome;
  const scriptURL = new URL(kit.settings.worker, runtime.getURL("")).href;
  const scope = runtime.getURL("");
  // Relative URLs, and `location`, now start from the worker's file.
  history.replaceState(null, "", scriptURL);

  /** @param {string} type */
  const reportIfNeverFired = (type) =>
    kit.settings.neverFired.includes(type) &&
    kit.reportLoss(type, `the worker's listener for ${type} never runs, as an event page has no such event.`);
  globalThis.addEventListener = new Proxy(addEventListener, {
    apply(add, self, args) {
      reportIfNeverFired(args[0]);
      return Reflect.apply(add, self ?? globalThis, args);
    },
  });
  for (const type of kit.settings.neverFired) {
    let handler = null;
    const set = (given) => {
      handler = given;
      if (given) reportIfNeverFired(type);
    };
    Object.defineProperty(globalThis, `on${type}`, { get: () => handler, set, configurable: true });
  }

  // Chrome reads an icon's path from the worker's folder, and Firefox from the page's original address.
  if (kit.chrome.action && new URL(".", scriptURL).href !== scope) {
    const { setIcon } = kit.chrome.action;
    /** @param {string | object} path @returns {string | object} */
    const resolve = (path) =>
      typeof path === "string"
        ? new URL(path, scriptURL).href
        : Object.fromEntries(Object.entries(path).map(([size, each]) => [size, resolve(each)]));
    kit.chrome.action.setIcon = kit.method("action.setIcon", (details) =>
      setIcon(details?.path ? { ...details, path: resolve(details.path) } : details),
    );
  }

  /** @param {Event & { waitUntil?: (promise: unknown) => void }} event */
  function dispatch(event) {
    /** @type {unknown[]} */
    const pending = [];
    event.waitUntil = (promise) => void pending.push(promise);
    // A page calls `onmessage` by itself.
    if (!(`on${event.type}` in HTMLBodyElement.prototype)) globalThis[`on${event.type}`]?.(event);
    dispatchEvent(event);
    return (async () => {
      while (pending.length) await pending.shift();
    })();
  }

  /**
   * @param {View} view
   * @param {unknown} data
   * @param {TransferOptions} options
   * @param {unknown} source
   */
  function messageEventIn(view, data, options, source) {
    const transfer = (Array.isArray(options) ? options : options?.transfer) ?? [];
    const ports = /** @type {MessagePort[]} */ (transfer.filter((each) => each.constructor.name === "MessagePort"));
    const copy = view.structuredClone({ data, ports }, { transfer });
    const event = new view.MessageEvent("message", { ...copy, origin: location.origin });
    return Object.defineProperty(event, "source", { value: source });
  }

  const ids = new WeakMap();
  /** @param {View} view */
  function clientOf(view) {
    if (!ids.has(view.document)) ids.set(view.document, crypto.randomUUID());
    const client = {
      id: ids.get(view.document),
      url: view.location.href,
      type: "window",
      frameType: view === view.top || view === kit.offscreenView?.() ? "top-level" : "nested",
      visibilityState: view.document.visibilityState,
      focused: view.document.hasFocus(),
      /** @param {unknown} data @param {TransferOptions} options */
      postMessage(data, options) {
        const container = view.navigator.serviceWorker;
        const event = messageEventIn(view, data, options, container?.controller);
        // With no container, none of the page's scripts can be listening. Chrome holds a message until they have run.
        const deliver = () => setTimeout(() => container?.dispatchEvent(event));
        if (view.document.readyState === "loading") view.addEventListener("DOMContentLoaded", deliver, { once: true });
        else deliver();
      },
      async focus() {
        const tab = await view.browser.tabs.getCurrent();
        if (!tab) throw new TypeError("Only a page in a tab can be given the focus.");
        await Promise.all([tabs.update(tab.id, { active: true }), windows.update(tab.windowId, { focused: true })]);
        return client;
      },
    };
    return client;
  }
  function allClients() {
    const views = new Set([...extension.getViews(), kit.offscreenView?.()]);
    return [...views].filter((view) => view && view !== window && view.location.href !== "about:blank").map(clientOf);
  }
  kit.postToWorker = (view, data, options) => {
    const event = messageEventIn(window, data, options, clientOf(view));
    setTimeout(() => dispatch(event));
  };

  const serviceWorker = Object.assign(new EventTarget(), { scriptURL, state: "activated" });
  Object.assign(globalThis, {
    serviceWorker,
    ServiceWorkerGlobalScope: { [Symbol.hasInstance]: (/** @type {unknown} */ value) => value === globalThis },
    // An event page never waits for an older one, and every page is already its client.
    skipWaiting: async () => {},
    clients: {
      claim: async () => {},
      matchAll: async ({ type = "window" } = {}) => (["window", "all"].includes(type) ? allClients() : []),
      get: async (/** @type {string} */ id) => allClients().find((client) => client.id === id),
      /** @param {string} url */
      async openWindow(url) {
        await tabs.create({ url: new URL(url, scriptURL).href });
        return null;
      },
    },
    registration: Object.assign(new EventTarget(), {
      scope,
      active: serviceWorker,
      installing: null,
      waiting: null,
      /** @param {string} title @param {NotificationOptions & { actions?: object[] }} [options] */
      async showNotification(title, options) {
        if (Notification.permission !== "granted") {
          throw new TypeError("No notification permission has been granted for this origin.");
        }
        if (options?.actions?.length) kit.reportLoss("actions", "a notification has no action buttons.");
        const notification = new Notification(title, options);
        for (const type of ["click", "close"]) {
          const event = () => Object.assign(new Event(`notification${type}`), { notification, action: "" });
          notification.addEventListener(type, () => dispatch(event()));
        }
        await new Promise((resolve, reject) => {
          notification.addEventListener("show", resolve);
          notification.addEventListener("error", () => reject(new TypeError("The notification could not be shown.")));
        });
      },
    }),
  });

  // Chrome finishes both events before it fires runtime.onInstalled.
  /** @type {Promise<void> | undefined} */
  let activated;
  async function install() {
    for (const [type, state] of Object.entries({ install: "installing", activate: "activating" })) {
      serviceWorker.state = state;
      await dispatch(new Event(type));
    }
    serviceWorker.state = "activated";
  }
  /** @param {{ reason: string }} details */
  const installed = ({ reason }) => {
    if (reason !== "browser_update") activated ??= install().catch(reportError);
    return activated;
  };
  runtime.onInstalled.addListener((details) => void installed(details));
  kit.guardListeners(runtime.onInstalled, (listener, [details]) => {
    Promise.resolve(installed(details)).then(() => listener(details));
  });
});
