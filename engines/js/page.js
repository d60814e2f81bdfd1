// The eyes that both engines share. It runs apart from the page's scripts and sees only the DOM.
// biome-ignore lint/correctness/noUnusedVariables: each engine appends its own call.
function pageHelpers(window) {
  const { document } = window;

  // Firefox's privileged code and Chromium's both see open shadow roots here; closed ones stay closed in both.
  const hasShadow = (element) => element.shadowRoot || [...element.querySelectorAll("*")].some((e) => e.shadowRoot);

  function shownChildren(node) {
    const assigned = node.assignedNodes?.({ flatten: true });
    return assigned?.length ? assigned : (node.shadowRoot ?? node).childNodes;
  }

  // `innerText` stops at a shadow root, which is where many content scripts draw.
  function visibleText(node) {
    if (node.nodeType === node.TEXT_NODE) return node.data.replace(/\s+/g, " ");
    if (node.nodeType !== node.ELEMENT_NODE) return "";
    const { display } = window.getComputedStyle(node);
    if (display === "none") return "";
    const composed = hasShadow(node) || node.localName === "slot" || node.querySelector("slot");
    const text = composed ? [...shownChildren(node)].map(visibleText).join("") : (node.innerText ?? node.textContent);
    if (node.localName === "br") return "\n";
    return display.startsWith("inline") || display === "contents" ? text : `\n${text}\n`;
  }

  function text() {
    const root = document.body ?? document.documentElement;
    const lines = root ? visibleText(root).split("\n") : [];
    return lines
      .map((line) => line.trim())
      .filter(Boolean)
      .join("\n");
  }

  function state() {
    // The empty document that a new page starts with is "complete" too.
    const ready = document.readyState === "complete" && document.documentURI.includes("://");
    return { url: document.documentURI, title: document.title, ready };
  }

  function view() {
    const shown = text();
    const drawn = [...document.querySelectorAll("body *")].some((element) => {
      const { width, height } = element.getBoundingClientRect();
      return width > 0 && height > 0;
    });
    return { url: document.documentURI, text: shown, blank: !shown && !drawn };
  }

  return { state, text, view };
}
