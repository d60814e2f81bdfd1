// chrome.offscreen as a frame of the background page. Firefox delivers messages between the two as it does for any page.
globalThis[Symbol.for("stand-ins")]?.use((/** @type {Kit} */ kit) => {
  "use strict";

  const { chrome } = kit;
  const { runtime } = chrome;
  const { getContexts, getPlatformInfo } = runtime;
  if (!getContexts) return;
  const { document, setInterval, clearInterval } = globalThis;
  const ROOT = runtime.getURL("");
  const OFFSCREEN = "OFFSCREEN_DOCUMENT";
  const Reason = kit.constants(
    ...`TESTING AUDIO_PLAYBACK IFRAME_SCRIPTING DOM_SCRAPING BLOBS DOM_PARSER USER_MEDIA DISPLAY_MEDIA WEB_RTC CLIPBOARD
    LOCAL_STORAGE WORKERS BATTERY_STATUS MATCH_MEDIA GEOLOCATION`.split(/\s+/),
  );
  // Firefox stops a background that has made no call for 30 seconds, which would destroy the frame.
  const KEEP_AWAKE_MS = 20_000;

  /** @type {{ frame: HTMLIFrameElement, reject: (error: Error) => void, timer: number } | null} */
  let current = null;

  /** @param {string} address @returns {Promise<void>} */
  function create(address) {
    const url = new URL(address, ROOT);
    if (!url.href.startsWith(ROOT)) throw new Error("Invalid URL.");
    if (current) throw new Error("Only a single offscreen document may be created.");
    if (!kit.settings.pages.includes(decodeURIComponent(url.pathname).replace(/^\/+/, ""))) {
      throw new Error("Page failed to load.");
    }
    return new Promise((resolve, reject) => {
      const frame = Object.assign(document.createElement("iframe"), { src: url.href, onload: () => resolve() });
      current = { frame, reject, timer: setInterval(getPlatformInfo, KEEP_AWAKE_MS) };
      document.documentElement.append(frame);
    });
  }

  function close() {
    if (!current) throw new Error("No current offscreen document.");
    clearInterval(current.timer);
    current.frame.remove();
    current.reject(new Error("Offscreen document closed before fully loading."));
    current = null;
  }

  if (kit.isBackground) {
    kit.offscreenView = () => current?.frame.contentWindow;
    kit.addServices({
      createOffscreen: create,
      closeOffscreen: close,
      offscreenFrameId: () => current && runtime.getFrameId(current.frame),
    });
  } else if (frameElement && parent[Symbol.for("stand-ins")]?.offscreenView?.() === window) {
    const { closeOffscreen } = parent[Symbol.for("stand-ins")].services;
    // The calling script keeps running, as it does in Chrome.
    window.close = () => void setTimeout(closeOffscreen);
  }

  chrome.offscreen = {
    Reason,
    ...kit.methods("offscreen", {
      createDocument(parameters) {
        const name = "offscreen.createDocument";
        kit.checkShape(name, parameters, { url: "string!", reasons: "object!", justification: "string!" });
        if (!Array.isArray(parameters.reasons) || !parameters.reasons.every((reason) => reason in Reason)) {
          throw new TypeError(`Error in invocation of ${name}: A reason must be one of ${Object.keys(Reason)}.`);
        }
        if (!parameters.reasons.length) return Promise.reject(new Error("A `reason` must be provided."));
        return kit.inBackground("createOffscreen", parameters.url);
      },
      closeDocument: () => kit.inBackground("closeOffscreen"),
      hasDocument: async () => (await kit.inBackground("offscreenFrameId")) !== null,
    }),
  };

  runtime.ContextType = { ...runtime.ContextType, [OFFSCREEN]: OFFSCREEN };
  runtime.getContexts = kit.method("runtime.getContexts", async ({ contextTypes, frameIds, ...filter }) => {
    const [contexts, frameId] = await Promise.all([getContexts(filter), kit.inBackground("offscreenFrameId")]);
    return contexts
      .map((context) => (context.frameId === frameId ? { ...context, contextType: OFFSCREEN, frameId: 0 } : context))
      .filter((context) => contextTypes?.includes(context.contextType) ?? true)
      .filter((context) => frameIds?.includes(context.frameId) ?? true);
  });
});
