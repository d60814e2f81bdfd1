// Keeps axe-core for a document, where the page's own scripts neither find it nor hand it their module loader.
// biome-ignore lint/correctness/noUnusedVariables: legibility.py appends its own call.
function axeOf(window, load) {
  const KEPT = Symbol.for("orchestrator.axe");
  if (load) {
    const before = Object.getOwnPropertyDescriptor(window, "axe");
    load();
    Object.defineProperty(window, KEPT, { value: window.axe, configurable: true });
    delete window.axe;
    if (before) Object.defineProperty(window, "axe", before);
  }
  return window[KEPT];
}
