// navigator.serviceWorker in the extension's pages, for messages to and from the worker that became an event page.
globalThis[Symbol.for("stand-ins")]?.use((/** @type {Kit} */ kit) => {
  "use strict";

  const { runtime } = kit.chrome;
  if (kit.isBackground) return;
  const scriptURL = new URL(kit.settings.worker, runtime.getURL("")).href;
  const enqueue = kit.queue();
  const controller = Object.assign(new EventTarget(), {
    scriptURL,
    state: "activated",
    /** @param {unknown} data @param {TransferOptions} options */
    postMessage(data, options) {
      if (!runtime.getBackgroundPage) {
        return kit.reportLoss("postMessage", "a DevTools page cannot post to the worker. Use runtime.sendMessage.");
      }
      enqueue(async () => {
        const background = await runtime.getBackgroundPage();
        background[Symbol.for("stand-ins")].postToWorker(window, data, options);
      }).catch(reportError);
    },
  });
  const registration = Object.assign(new EventTarget(), { scope: runtime.getURL(""), active: controller });
  const container = Object.assign(new EventTarget(), {
    controller,
    onmessage: null,
    ready: Promise.resolve(registration),
    getRegistration: async () => registration,
    getRegistrations: async () => [registration],
  });
  container.addEventListener("message", (event) => container.onmessage?.(event));
  Object.defineProperty(navigator, "serviceWorker", { value: container, configurable: true });
});
