// Finds what a user cannot read in a page: text with next to no contrast, broken images, and a popup's cut edges.
// It runs in the page's own world, since axe-core needs an ordinary window. `axe` is undefined until it is needed.
// biome-ignore-all lint/correctness/noUndeclaredVariables: page-sight.js and page-cover.js are joined to this file.
// biome-ignore lint/correctness/noUnusedVariables: legibility.py appends its own call.
async function legibility(window, axe, { isPopup, knownText, leastRatio }) {
  const { document } = window;
  const { documentElement: root, body } = document;
  const MOST_ELEMENTS = 3000;
  const MOST_TEXTS = 300;
  const FAINT_ON_PURPOSE = 0.5;
  const SMALLEST_POPUP = 30;
  const WIDEST_POPUP = 780;
  if (!body) return { faults: [] };

  // Something that fades or slides in is judged as it will be.
  for (const animation of document.getAnimations())
    if (animation.playbackRate && Number.isFinite(animation.effect?.getComputedTiming().endTime)) animation.finish();

  const { boxOf, chainOf, isSeen, nameOf, styleOf } = pageSight(window);
  const inside = (parent) =>
    [...parent.querySelectorAll("*")].flatMap((one) => (one.shadowRoot ? [one, ...inside(one.shadowRoot)] : one));
  const elements = [body, ...inside(body)];
  const tidy = (text) => text.replace(/\s+/g, " ").trim();
  const textNodeOf = (element) =>
    [...element.childNodes].find((node) => node.nodeType === node.TEXT_NODE && /[\p{L}\p{N}]/u.test(node.data));
  const isField = ({ localName, type }) =>
    localName === "textarea" || (localName === "input" && /^(text|number)$/.test(type));
  const textOf = (element) => tidy(isField(element) ? element.value : (textNodeOf(element)?.data ?? ""));
  const fault = (kind, element, detail) => ({ kind, element: nameOf(element), detail: detail.slice(0, 60) });

  const withText = elements.filter((one) => textOf(one) && !knownText.includes(textOf(one)));
  const shown = withText
    .filter((one) => one.checkVisibility())
    .slice(0, MOST_TEXTS)
    .filter((one) => isSeen(one, isField(one) ? one : textNodeOf(one)));

  // axe-core leaves out disabled controls. A section is often disabled by its style alone, and an overlay is faint until it is pointed at.
  function isMeantToBeRead(element) {
    const { color, webkitTextFillColor, pointerEvents, cursor } = styleOf(element);
    const opacity = chainOf(element).reduce((product, one) => product * Number(styleOf(one).opacity), 1);
    const isOff = cursor === "not-allowed" || opacity <= FAINT_ON_PURPOSE || (opacity < 1 && pointerEvents === "none");
    const isClear = [color, webkitTextFillColor].some((one) => /(,|\/) 0\)$/.test(one) && !one.startsWith("rgb("));
    return !isOff && !isClear && !element.closest('[class*="disabled" i], [class*="spoiler" i], svg');
  }

  async function faintTexts(candidates) {
    // axe-core takes a page with no background for white, though a dark one is drawn on a dark canvas.
    const before = root.getAttribute("style") === null ? null : root.style.cssText;
    const isBare = (one) =>
      styleOf(one).backgroundColor === "rgba(0, 0, 0, 0)" && styleOf(one).backgroundImage === "none";
    // What shows through a frame is not known, and axe-core passes over text on a gradient.
    const canvas = window === window.top ? "Canvas" : "linear-gradient(#0000, #0000)";
    if (isBare(root) && isBare(body)) root.style.setProperty("background", canvas, "important");
    try {
      const [normal, large] = [{ expected: leastRatio }, { expected: leastRatio }];
      const options = { contrastRatio: { normal, large }, ignoreLength: true };
      const wanted = { runOnly: ["color-contrast"], checks: { "color-contrast": { options } } };
      const unwanted = { preload: false, iframes: false, selectors: false, ancestry: false };
      const found = await axe.run(candidates, { ...wanted, ...unwanted, elementRef: true });
      const nodesOf = (results) => results.flatMap(({ nodes }) => nodes);
      const isEqual = ({ any }) => any[0]?.data?.messageKey === "equalRatio";
      return [...nodesOf(found.violations), ...nodesOf(found.incomplete).filter(isEqual)]
        .filter(({ element }) => candidates.includes(element))
        .map(({ element, any: [{ data }] }) => ({
          ...fault("faint", element, textOf(element)),
          colors: [data.fgColor, data.bgColor].filter(Boolean),
        }));
    } finally {
      root.style.cssText = before ?? "";
      if (before === null) root.removeAttribute("style");
    }
  }

  // One from the web may have failed only because we are offline.
  async function brokenImages() {
    const isLocal = (one) => one.getAttribute("src")?.trim() && /^(\w+-extension|data|blob|chrome):/.test(one.src);
    const failed = elements.filter(
      (one) => one.localName === "img" && isLocal(one) && one.complete && !one.naturalWidth,
    );
    const faults = [];
    for (const image of failed.filter((one) => isSeen(one) && !one.src.includes("/_favicon"))) {
      // An SVG file may have no size of its own.
      const name = image.src.replace(/^\w+-extension:\/\/[^/]*\/|[;,?].*/gs, "");
      await image.decode().catch(() => faults.push(fault("image", image, name)));
    }
    return faults;
  }

  function cutEdges() {
    const [width, height] = [window.innerWidth, window.innerHeight];
    const drawn = withText.filter((one) => one.checkVisibility({ visibilityProperty: true, opacityProperty: true }));
    const textBox = (one) => boxOf(isField(one) ? one : textNodeOf(one));
    if (Math.min(width, height) < SMALLEST_POPUP) {
      const lost = drawn.find((one) => textBox(one).right > width + 4 || textBox(one).bottom > height + 4);
      return lost ? [fault("no-size", lost, textOf(lost))] : [];
    }
    // The body's overflow is the window's, unless the root has one of its own.
    const hides = (element, axis) => /hidden|clip/.test(styleOf(element)[axis]);
    const isRootPlain = styleOf(root).overflow === "visible";
    const edge = (axis, side, ofWindow) => {
      if (!isRootPlain && hides(body, axis)) return boxOf(body)[side];
      return hides(isRootPlain ? body : root, axis) ? ofWindow : Infinity;
    };
    const right = Math.min(edge("overflowX", "right", width), width >= WIDEST_POPUP ? width : Infinity);
    const bottom = edge("overflowY", "bottom", height);
    // A drawer, a slide or a list that scrolls lies beyond the edge on purpose.
    const isInTheFlow = (element) =>
      chainOf(element).every((one) => {
        const { position, transform, translate, overflow } = styleOf(one);
        const isPlain = !/absolute|fixed/.test(position) && transform === "none" && translate === "none";
        return one === body || one === root || (isPlain && overflow === "visible");
      });
    const isCut = (one) => {
      const box = textBox(one);
      const isBeside = box.right > right + 8 && (width >= WIDEST_POPUP || boxOf(one).left < right - 8);
      return isBeside || box.bottom - Math.min(box.height / 2, 12) > bottom;
    };
    const lost = drawn.find((one) => isCut(one) && isInTheFlow(one));
    return lost ? [fault("clipped", lost, textOf(lost))] : [];
  }

  const candidates = shown.filter(isMeantToBeRead);
  const isTooLarge = elements.length > MOST_ELEMENTS;
  if (candidates.length && !isTooLarge && !axe) return { needsAxe: true };
  const faults = [...(isPopup ? cutEdges() : []), ...(await brokenImages())];
  if (!candidates.length) return { faults };
  if (isTooLarge) return { faults, unchecked: `it has more than ${MOST_ELEMENTS} elements` };
  return faintTexts(candidates).then(
    (faint) => ({ faults: [...faint, ...faults] }),
    (error) => ({ faults, unchecked: `axe-core failed there, with ${error}` }),
  );
}
