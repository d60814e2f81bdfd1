// Prepares a page for a picture, and tells where things lie in it. Boxes are in the page's own coordinates.
// biome-ignore lint/correctness/noUnusedVariables: this file is joined to page.js.
function pagePictures(window, { matches, shadowOf, firstMatch, refuse, tagOf }) {
  const { document } = window;
  const MOST_TEXTS = 3000;
  const LONGEST_TEXT = 1000;
  const HELD = "orchestrator-held";

  const inPage = ({ left, top, width, height }) => ({
    x: left + window.scrollX,
    y: top + window.scrollY,
    width,
    height,
  });
  const hasSize = ({ width, height }) => width > 0 && height > 0;
  const isVisible = (element) => element.checkVisibility({ visibilityProperty: true });
  const roots = () => [document, ...[...matches(document, "*")].map(shadowOf).filter(Boolean)];

  function area(element) {
    const box = element.getBoundingClientRect();
    return hasSize(box) ? inPage(box) : refuse("not-interactable", `${tagOf(element)} has no size.`);
  }

  function areasOf(selector) {
    firstMatch(selector);
    const shown = [...matches(document, selector)].filter(isVisible);
    return shown.map((one) => inPage(one.getBoundingClientRect())).filter(hasSize);
  }

  // Of the element, or else of the viewport. Only Firefox tells this.
  function cornerOnScreen(element) {
    const { left = 0, top = 0 } = element?.getBoundingClientRect() ?? {};
    return [window.mozInnerScreenX + left, window.mozInnerScreenY + top];
  }

  const bringIntoView = (element, block) => element.scrollIntoView({ block, behavior: "instant" });

  function textAreas() {
    const [found, range] = [[], document.createRange()];
    for (const root of roots()) {
      const walker = document.createTreeWalker(root, 4 /* NodeFilter.SHOW_TEXT */);
      while (found.length < MOST_TEXTS && walker.nextNode()) {
        const text = walker.currentNode.data.replace(/\s+/g, " ").trim();
        if (!text) continue;
        range.selectNodeContents(walker.currentNode);
        const box = range.getBoundingClientRect();
        if (hasSize(box)) found.push([text.slice(-LONGEST_TEXT), inPage(box)]);
      }
    }
    return found;
  }

  // Hides the caret, and holds endless animations at their start. This changes no element, so no observer is woken.
  function holdStill() {
    for (const root of roots()) {
      for (const animation of root.getAnimations()) {
        if (animation.playState !== "running" || animation.effect?.getComputedTiming().endTime !== Infinity) continue;
        animation.id = `${HELD} ${animation.playbackRate} ${animation.id}`;
        Object.assign(animation, { playbackRate: 0, currentTime: 0 });
      }
      if (root.activeElement?.matches(":read-write"))
        root.activeElement.animate({ caretColor: ["transparent", "transparent"] }, { fill: "both", id: HELD });
    }
  }

  function letMove() {
    for (const animation of roots().flatMap((root) => [...root.getAnimations()])) {
      const [mark, rate, ...id] = animation.id.split(" ");
      if (animation.id === HELD) animation.cancel();
      else if (mark === HELD) Object.assign(animation, { playbackRate: Number(rate), id: id.join(" ") });
    }
  }

  return { area, areasOf, cornerOnScreen, bringIntoView, textAreas, holdStill, letMove };
}
