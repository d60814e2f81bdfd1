// Joined to engines/js/page-controls.js, and evaluated with the functions of DevTools' console.
// biome-ignore-all lint/correctness/noUndeclaredVariables: the files are joined.
// biome-ignore lint/correctness/noUnusedVariables: the engine appends its own call.
function listControls(sought) {
  // A content script that an update has left behind has no id, and every API throws there.
  const dom = globalThis.chrome?.runtime?.id && chrome.dom;
  const shadowOf = (element) => element instanceof HTMLElement && dom?.openOrClosedShadowRoot(element);
  return pageControls(window, (target) => Object.keys(getEventListeners(target)), shadowOf, sought);
}
