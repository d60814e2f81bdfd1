// Finds `undefined` and its like in what a page shows, by the caller's exact pattern,
// and script elements of a given type.
// It is run after every step, so nothing is measured until a word has been found.
// biome-ignore-all lint/correctness/noUndeclaredVariables: the files are joined.
// biome-ignore lint/correctness/noUnusedVariables: this file is joined to page.js.
function pageWords(window) {
  const MOST_FOUND = 200;
  const AROUND = 60;
  const STARTS = /undefined|NaN|\[object |Invalid Date|__MSG_/;
  const ATTRIBUTES = ["title", "placeholder", "aria-label", "alt", "href"];
  const SHOWS_NO_VALUE = /^(password|hidden|checkbox|radio|file|range|color|image)$/;

  function wordsIn(root, pattern, found, sight) {
    const add = (element, part, text, before = "", after = "") => {
      for (const { 0: word, index } of text.matchAll(pattern)) {
        if (found.length === MOST_FOUND) return;
        const end = index + word.length;
        found.push({
          word,
          part,
          element: sight.nameOf(element),
          before: (before + text.slice(Math.max(index - AROUND, 0), index)).slice(-AROUND),
          after: (text.slice(end, end + AROUND) + after).slice(0, AROUND),
          is_alone: !/\p{L}/u.test(text.replace(word, "")),
          is_code: Boolean(element.closest("code, pre, samp, kbd")),
        });
      }
    };
    const holds = (text) => typeof text === "string" && text.search(pattern) >= 0;
    const document = root.ownerDocument ?? root;

    // In the text of a whole document, one element's words run into the next one's.
    if (STARTS.test((root.documentElement ?? root).textContent)) {
      const walker = document.createTreeWalker(root, 4 /* NodeFilter.SHOW_TEXT */);
      while (walker.nextNode() && found.length < MOST_FOUND) {
        const node = walker.currentNode;
        const parent = holds(node.data) && (node.parentElement ?? root.host);
        if (parent && parent.localName !== "textarea" && sight.isSeen(parent, node))
          add(parent, "text", node.data, ...sight.textAround(node));
      }
    }
    const named = ATTRIBUTES.map((name) => (name === "href" ? "a[href]" : `[${name}]`));
    for (const element of root.querySelectorAll(`input, textarea, ${named.join()}`)) {
      const parts = ATTRIBUTES.map((name) => [name, element.getAttribute(name)]);
      if (/^(input|textarea)$/.test(element.localName) && !SHOWS_NO_VALUE.test(element.type))
        parts.push(["value", element.value]);
      for (const [part, text] of parts) if (holds(text) && sight.isSeen(element)) add(element, part, text);
    }
    if (root === window.document && holds(root.title)) add(root.documentElement, "document title", root.title);
  }

  // The document, its open shadow roots, and the same of the frames that it can reach.
  function rootsIn(root) {
    const roots = [root];
    for (const element of root.querySelectorAll("*"))
      if (element.shadowRoot) roots.push(...rootsIn(element.shadowRoot));
    return roots;
  }

  function words(source, scriptType, boldText) {
    const [pattern, found, roots] = [new RegExp(source, "g"), [], rootsIn(window.document)];
    const all = (selector) => roots.flatMap((root) => [...root.querySelectorAll(selector)]);
    const sight = pageSight(window);
    for (const root of roots) wordsIn(root, pattern, found, sight);
    for (const frame of all("iframe")) {
      // A frame of another origin is not read, though Firefox's privileged code could.
      const inner = frame.contentDocument?.defaultView;
      if (inner?.origin !== window.origin || !sight.isSeen(frame)) continue;
      for (const root of rootsIn(inner.document)) wordsIn(root, pattern, found, pageSight(inner));
    }
    const scripts = all(`script[type^="${scriptType}"]`).map((script) => ({
      type: script.getAttribute("type"),
      element: sight.nameOf(script.parentElement ?? script.parentNode.host),
    }));
    const hasBoldText = scripts.length > 0 && all("strong, b").some((one) => one.textContent === boldText);
    return { url: window.document.documentURI, found, scripts, hasBoldText };
  }

  return { words };
}
