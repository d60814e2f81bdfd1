// Joined to engines/js/page-controls.js, and evaluated with the functions of DevTools' console.
// biome-ignore-all lint/correctness/noUndeclaredVariables: the files are joined.
// biome-ignore lint/correctness/noUnusedVariables: the engine appends its own call.
function controlLister() {
  // The console's functions are in scope only while this is evaluated.
  const recordOf = getEventListeners;
  const numbers = new WeakMap();
  const listeners = [];

  const listenersOf = (target) =>
    Object.entries(recordOf(target)).flatMap(([type, all]) => all.map(({ listener }) => ({ type, listener })));

  const pause = () => /** @type {Untyped} */ (globalThis).scheduler?.yield?.();

  function numberOf(listener) {
    if (!numbers.has(listener)) numbers.set(listener, listeners.push(new WeakRef(listener)) - 1);
    return numbers.get(listener);
  }

  return {
    list(sought) {
      // A content script that an update has left behind has no id, and every API throws there.
      const dom = globalThis.chrome?.runtime?.id && (globalThis[Symbol.for("orchestrator.dom")] ?? chrome.dom);
      const shadowOf = (element) => element instanceof HTMLElement && dom?.openOrClosedShadowRoot?.(element);
      return pageControls(window, { listenersOf, identify: numberOf, shadowOf, pause }, sought);
    },

    // DevTools tells in one call where all the listeners of a target were written.
    targetWith(wanted) {
      const target = new EventTarget();
      for (const number of wanted) target.addEventListener(String(number), listeners[number].deref());
      return target;
    },
  };
}
