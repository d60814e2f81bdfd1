// Reaches closed shadow roots. Firefox shows them to privileged code. In Chromium, DevTools hands them to us.
// biome-ignore lint/correctness/noUnusedVariables: this file is joined to page.js.
function pageShadows({ document }) {
  // The others can have only the browser's own, as a video has for its controls.
  const MAY_BE_A_HOST = /^(article|aside|blockquote|body|div|footer|h[1-6]|header|main|nav|p|section|span|.+-.*)$/;
  const handedOver = new WeakMap();

  function shadowOf(element) {
    const root = element.shadowRoot ?? element.openOrClosedShadowRoot ?? handedOver.get(element);
    return root && MAY_BE_A_HOST.test(element.localName) ? root : null;
  }

  // The elements that may hold a closed root which we do not have yet: in these roots, or else in the document.
  function possibleHosts(...roots) {
    const within = (root) =>
      [...root.querySelectorAll("*")].flatMap((element) => {
        if (shadowOf(element)) return within(shadowOf(element));
        return MAY_BE_A_HOST.test(element.localName) ? [element] : [];
      });
    for (const root of roots) handedOver.set(root.host, root);
    return (roots.length ? roots : [document]).flatMap(within);
  }

  function closedRootsKnown(root = document) {
    const roots = [...root.querySelectorAll("*")].map(shadowOf).filter(Boolean);
    return roots.reduce((count, one) => count + Number(one.mode === "closed") + closedRootsKnown(one), 0);
  }

  return { shadowOf, possibleHosts, closedRootsKnown, wholeDocument: () => document };
}
