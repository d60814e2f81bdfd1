// Joined to engines/js/page-controls.js, and evaluated with the functions of DevTools' console.
// biome-ignore-all lint/correctness/noUndeclaredVariables: the files are joined.
// biome-ignore lint/correctness/noUnusedVariables: the engine appends its own call.
function listControls() {
  const shadowOf = (element) =>
    element instanceof HTMLElement && globalThis.chrome?.dom?.openOrClosedShadowRoot(element);
  return pageControls(window, (target) => Object.keys(getEventListeners(target)), shadowOf);
}
