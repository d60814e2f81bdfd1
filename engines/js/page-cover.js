// Tells what keeps a user from an element. It never scrolls, since the page would notice.
// What it learns of the layout is kept, so each look at a page makes a new one.
// biome-ignore lint/correctness/noUnusedVariables: this file is joined to page.js and to page-controls.js.
function pageCover(window) {
  const { document } = window;
  // How far a floating label or a placeholder may stand out from its field.
  const FIELD_MARGIN = 24;
  // An overlay may leave out a header or a scroll bar.
  const MOST_OF_IT = 0.8;

  function remembered(compute) {
    const known = new Map();
    return (key) => (known.has(key) ? known : known.set(key, compute(key))).get(key);
  }

  const styleOf = remembered((element) => window.getComputedStyle(element));
  const positionOf = remembered((element) => styleOf(element).position);
  const boxOf = remembered((element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    return { left, top, right, bottom };
  });
  // The element and those around it, innermost first.
  const chainOf = remembered((element) => {
    const parent = element.assignedSlot ?? element.parentElement ?? element.parentNode?.host;
    return [element, ...(parent ? chainOf(parent) : [])];
  });
  const isInside = (element, outer) => chainOf(element).includes(outer);
  const viewport = { left: 0, top: 0, right: window.innerWidth, bottom: window.innerHeight };
  const [widthOf, heightOf] = [(box) => box.right - box.left, (box) => box.bottom - box.top];
  const areaOf = (box) => Math.max(widthOf(box), 0) * Math.max(heightOf(box), 0);
  const overlap = (one, other) => ({
    left: Math.max(one.left, other.left),
    top: Math.max(one.top, other.top),
    right: Math.min(one.right, other.right),
    bottom: Math.min(one.bottom, other.bottom),
  });

  const elementsIn = remembered((root) =>
    [...root.querySelectorAll("*")].flatMap((one) => (one.shadowRoot ? [one, ...elementsIn(one.shadowRoot)] : one)),
  );

  // Of several, the one whose backdrop is on top.
  const modalIn = remembered((root) => {
    const open = elementsIn(root).filter((one) => one.localName === "dialog" && one.matches(":modal"));
    return open.find((one) => one.getRootNode().elementFromPoint(0, 0) === one) ?? open.at(-1);
  });

  const hasInert = remembered((element) => element.hasAttribute("inert"));
  function makerOfInert(element) {
    const [modal, chain] = [modalIn(document), chainOf(element)];
    if (!modal) return chain.find(hasInert);
    return chain.includes(modal) ? chain.slice(0, chain.indexOf(modal) + 1).find(hasInert) : modal;
  }

  // The middle comes first.
  function pointsIn(element) {
    const box = [...element.getClientRects()].find(({ width, height }) => width && height);
    const seen = box && overlap(box, viewport);
    if (!seen || !areaOf(seen)) return [];
    const at = (across, down) => [seen.left + widthOf(seen) * across, seen.top + heightOf(seen) * down];
    return [at(0.5, 0.5), at(0.15, 0.5), at(0.85, 0.5), at(0.5, 0.15), at(0.5, 0.85)];
  }

  // The element and the shadow hosts around it, outermost first. In Firefox a root tells only of its own elements.
  const withHosts = (element) => [
    ...(element.getRootNode().host ? withHosts(element.getRootNode().host) : []),
    element,
  ];

  function hitAt(point, element) {
    let hit = null;
    for (const one of withHosts(element)) {
      hit = one.getRootNode().elementFromPoint(...point) ?? hit;
      if (!hit || !isInside(hit, one)) break;
    }
    return hit;
  }

  const takesClickFor = (hit, element) => chainOf(hit).some((one) => one === element || one.control === element);

  // A floating label, a placeholder, or the lines that an editor draws over its hidden field.
  function belongsToField(cover, field) {
    if (!field.matches("select, :read-write") || chainOf(cover).some((one) => isPinnedApart(one, field))) return false;
    const [over, under] = [boxOf(cover), boxOf(field)];
    const isHidden = Math.min(widthOf(under), heightOf(under)) <= 2 || styleOf(field).opacity === "0";
    return isHidden || [widthOf, heightOf].every((sizeOf) => sizeOf(over) <= sizeOf(under) + 2 * FIELD_MARGIN);
  }

  const isPinnedApart = (one, element) => /fixed|sticky/.test(positionOf(one)) && !isInside(element, one);
  const scrolls = remembered(
    (one) =>
      one !== document.documentElement &&
      /auto|scroll|hidden/.test(styleOf(one).overflow) &&
      (one.scrollHeight > one.clientHeight || one.scrollWidth > one.clientWidth),
  );

  // Those whose scrolling moves the element, innermost first.
  const scrollersOf = remembered((element) => {
    if (positionOf(element) === "fixed") return [];
    const parent = chainOf(element)[1];
    if (!parent) return [document.scrollingElement ?? element];
    return scrolls(parent) ? [parent, ...scrollersOf(parent)] : scrollersOf(parent);
  });

  const rangeOf = remembered((scroller) => ({
    up: scroller.scrollTop,
    down: scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop,
    back: scroller.scrollLeft,
    forward: scroller.scrollWidth - scroller.clientWidth - scroller.scrollLeft,
    port: scroller === document.scrollingElement ? viewport : boxOf(scroller),
  }));

  // Whether the cover stays over the element however the user scrolls.
  function staysOver(cover, element) {
    const shared = positionOf(cover) === "sticky" ? scrollersOf(cover).slice(1) : scrollersOf(cover);
    if (shared.some((scroller) => !scrollersOf(element).includes(scroller))) return false;
    let places = boxOf(element);
    for (const scroller of scrollersOf(element).filter((one) => !shared.includes(one))) {
      const [{ up, down, back, forward, port }, { left, top, right, bottom }] = [rangeOf(scroller), places];
      places = overlap(port, { left: left - forward, top: top - down, right: right + back, bottom: bottom + up });
    }
    return areaOf(overlap(places, boxOf(cover))) > areaOf(places) * MOST_OF_IT;
  }

  // Where the browser cannot be asked: the order of the outermost layers that the two do not share.
  function isDrawnOver(cover, element) {
    const levelOf = (one, other) => {
      const own = chainOf(one).filter((at) => !isInside(other, at) && positionOf(at) !== "static");
      const layer = own.findLast((at) => styleOf(at).zIndex !== "auto" || positionOf(at) === "fixed");
      return layer ? Number(styleOf(layer).zIndex) || 0 : own.length ? 0 : -0.5;
    };
    const lead = levelOf(cover, element) - levelOf(element, cover);
    const order = elementsIn(document);
    return lead ? lead > 0 : order.indexOf(cover) > order.indexOf(element);
  }

  const overlaysIn = remembered((root) =>
    elementsIn(root).filter(
      (one) =>
        /fixed|absolute/.test(positionOf(one)) &&
        styleOf(one).pointerEvents !== "none" &&
        one.checkVisibility({ visibilityProperty: true }),
    ),
  );

  const overlayOver = (element) =>
    overlaysIn(document).find(
      (one) =>
        staysOver(one, element) &&
        !isInside(element, one) &&
        !takesClickFor(one, element) &&
        isDrawnOver(one, element) &&
        !belongsToField(one, element),
    );

  // Null where the element is free, and undefined where it is not drawn or takes no pointer.
  function coverAt(point, element) {
    const top = hitAt(point, element);
    if (top && takesClickFor(top, element)) return null;
    const levels = withHosts(element).map((one) => ({ one, stack: one.getRootNode().elementsFromPoint(...point) }));
    if (!top || !levels.at(-1).stack.includes(element)) return undefined;
    const isLasting = (cover) => {
      const pinned = chainOf(cover).findLast((one) => isPinnedApart(one, element));
      return !pinned || staysOver(pinned, element) || staysOver(cover, element);
    };
    const over = [top, ...levels.flatMap(({ one, stack }) => stack.slice(0, Math.max(stack.indexOf(one), 0)))];
    return over.find((one) => !takesClickFor(one, element) && !belongsToField(one, element) && isLasting(one)) ?? null;
  }

  const coverOfFrame = remembered((frame) => frame && pageCover(window.parent).coverOf(frame));

  // The element that lies over this one or makes it inert, if there is any.
  function coverOf(element) {
    const outer = makerOfInert(element) ?? coverOfFrame(window.frameElement);
    if (outer) return outer;
    let found;
    for (const point of pointsIn(element)) {
      const cover = coverAt(point, element);
      if (cover === null) return null;
      found ??= cover;
    }
    return found ?? overlayOver(element) ?? null;
  }

  return { coverOf, hitAt, pointsIn, takesClickFor };
}
