// Tells whether a user can see an element or a piece of text, and names it for a message.
// biome-ignore-all lint/correctness/noUndeclaredVariables: the files are joined.
// biome-ignore lint/correctness/noUnusedVariables: this file is joined to page.js and to legibility.js.
function pageSight(window) {
  const { document } = window;
  const styleOf = (element) => window.getComputedStyle(element);
  const parentOf = (element) => element.assignedSlot ?? element.parentElement ?? element.parentNode?.host;
  let cover = null;

  // The element and those around it, innermost first.
  function chainOf(element) {
    const chain = [];
    for (let at = element; at; at = parentOf(at)) chain.push(at);
    return chain;
  }

  function boxOf(node) {
    if (node.nodeType === node.ELEMENT_NODE) return node.getBoundingClientRect();
    const range = document.createRange();
    range.selectNodeContents(node);
    return range.getBoundingClientRect();
  }

  // A folded panel, a drawer beside the page and a label for screen readers are drawn, but outside what shows.
  function isCutAway(element, box) {
    const isOutside = ({ left, top, right, bottom }) =>
      Math.min(right, box.right) - Math.max(left, box.left) <= 1 ||
      Math.min(bottom, box.bottom) - Math.max(top, box.top) <= 1;
    for (const outer of chainOf(element)) {
      const { overflow, position, display } = styleOf(outer);
      if (outer === document.body || outer === document.documentElement) break;
      if (/^(hidden|clip)( hidden| clip)?$/.test(overflow) && display !== "inline" && isOutside(boxOf(outer)))
        return true;
      if (position === "fixed")
        return isOutside({ left: 0, top: 0, right: window.innerWidth, bottom: window.innerHeight });
      // What lies beyond the edge of something that scrolls can be reached.
      if (/auto|scroll/.test(overflow)) box = boxOf(outer);
    }
    return box.right + window.scrollX <= 0 || box.bottom + window.scrollY <= 0 || !box.width || !box.height;
  }

  // `node` is the element, or a piece of its own text.
  function isSeen(element, node = element) {
    const list = element.closest("select");
    if (list && list !== element) return isSeen(list);
    const boxed = chainOf(element).find((one) => styleOf(one).display !== "contents");
    if (!boxed?.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return false;
    cover ??= pageCover(window);
    return !isCutAway(element, boxOf(node)) && !cover.coverOf(boxed);
  }

  // What stands before and after a piece of text in its paragraph.
  function textAround(node) {
    let block = node.parentNode;
    while (block.parentElement && /^(inline|contents)$/.test(styleOf(block).display)) block = block.parentElement;
    const [before, after] = [document.createRange(), document.createRange()];
    for (const range of [before, after]) range.selectNodeContents(block);
    before.setEndBefore(node);
    after.setStartAfter(node);
    return [String(before), String(after)];
  }

  function nameOf(element) {
    const idOf = (one) => one.getAttribute("id");
    if (idOf(element)) return `#${idOf(element)}`;
    const named = chainOf(element).find(idOf);
    const own = [element.localName, ...[...element.classList].slice(0, 1)].join(".");
    return named ? `#${idOf(named)} ${own}` : own;
  }

  return { boxOf, chainOf, isSeen, nameOf, styleOf, textAround };
}
