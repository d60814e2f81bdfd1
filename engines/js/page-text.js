// Finds elements by selector and reads their text, through the shadow roots that `shadowOf` gives.
// biome-ignore lint/correctness/noUnusedVariables: this file is joined to page.js.
function pageText(window, { shadowOf, isPassword, bullets, refuse }) {
  const { document } = window;

  function* matches(root, selector) {
    yield* root.querySelectorAll(selector);
    for (const element of root.querySelectorAll("*")) {
      const shadow = shadowOf(element);
      if (shadow) yield* matches(shadow, selector);
    }
  }

  const inside = (element) => [...matches(element, "*"), ...(shadowOf(element) ? matches(shadowOf(element), "*") : [])];

  // The elements whose `innerText` will not do, since they are or hold a shadow host, a slot or a drop-down.
  function composedIn(root) {
    const found = new Set();
    for (const element of [root, ...inside(root)]) {
      if (!shadowOf(element) && !/^(slot|select)$/.test(element.localName)) continue;
      for (let at = element; at && !found.has(at); at = at.parentElement) found.add(at);
    }
    return found;
  }

  function shownChildren(node) {
    if (node.localName === "details" && !node.open) return node.querySelectorAll(":scope > summary");
    const assigned = node.assignedNodes?.({ flatten: true });
    return assigned?.length ? assigned : (shadowOf(node) ?? node).childNodes;
  }

  // `innerText` stops at a shadow root, which is where many content scripts draw.
  function visibleText(node, composed) {
    if (node.nodeType === node.TEXT_NODE) return node.data.replace(/\s+/g, " ");
    if (node.nodeType !== node.ELEMENT_NODE) return "";
    const { display, visibility } = window.getComputedStyle(node);
    if (display === "none") return "";
    // Chromium's `innerText` has every option of a closed drop-down, and Firefox's has none.
    if (node.localName === "select") {
      if (visibility !== "visible") return "";
      const shown = node.multiple || node.size > 1 ? node.options : node.selectedOptions;
      return ` ${[...shown].map((option) => option.label).join("\n")} `;
    }
    const drawn = (child) => visibility === "visible" || child.nodeType !== child.TEXT_NODE;
    // What a slot shows lies outside the slot's own tree.
    const textOf = (child) =>
      visibleText(child, node.localName === "slot" && child.querySelector ? composedIn(child) : composed);
    const parts = () => [...shownChildren(node)].filter(drawn).map(textOf).join("");
    const text = composed.has(node) ? parts() : (node.innerText ?? node.textContent);
    if (node.localName === "br") return "\n";
    return display.startsWith("inline") || display === "contents" ? text : `\n${text}\n`;
  }

  function text(root = document.documentElement) {
    if (["input", "textarea"].includes(root?.localName)) return isPassword(root) ? bullets(root.value) : root.value;
    const lines = root ? visibleText(root, composedIn(root)).split("\n") : [];
    return lines
      .map((line) => line.trim())
      .filter(Boolean)
      .join("\n");
  }

  const isVisible = (element) => element.checkVisibility({ visibilityProperty: true });

  // `innerText` gives the text of an element that is hidden, too.
  function shownText(element) {
    if (isVisible(element)) return text(element);
    // With no box of its own, an element is drawn where its parent is.
    const { display, visibility } = window.getComputedStyle(element);
    let boxed = element;
    while (boxed && window.getComputedStyle(boxed).display === "contents") {
      boxed = boxed.assignedSlot ?? boxed.parentElement ?? boxed.parentNode.host;
    }
    const drawn =
      (display === "contents" && visibility === "visible" && boxed?.checkVisibility()) ||
      inside(element).some(isVisible);
    return drawn ? text(element) : "";
  }

  // The first match that is on show, else the first, else null.
  function firstMatch(selector) {
    try {
      document.querySelector(selector);
    } catch {
      refuse("bad-selector", `${JSON.stringify(selector)} is neither a CSS selector nor a uid.`);
    }
    let first = null;
    for (const element of matches(document, selector)) {
      if (isVisible(element)) return element;
      first ??= element;
    }
    return first;
  }

  const shownMatch = (selector) => [firstMatch(selector)].find((one) => one && isVisible(one));

  return { matches, text, shownText, firstMatch, shownMatch };
}
