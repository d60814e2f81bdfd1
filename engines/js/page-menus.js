// Prepares a right-click for a menu item: where to click, and what the menu is about.
// biome-ignore lint/correctness/noUnusedVariables: this file is joined to page.js.
function pageMenus(window, { aim, elementOf, isPassword }) {
  const { document } = window;
  const parentOf = (node) => node.assignedSlot ?? node.parentNode ?? node.host;
  const linkAround = (node) => node && (node.matches?.(":any-link") ? node : linkAround(parentOf(node)));

  // As `MenuSpot` in engines/menus.py.
  function menuFacts(element) {
    const [link, media] = [linkAround(element), { img: "image", video: "video", audio: "audio" }[element.localName]];
    return {
      link_url: link ? window.URL.parse(link.href.baseVal ?? link.href, link.baseURI)?.href : undefined,
      media,
      src_url: (media && (element.currentSrc || element.src)) || undefined,
      editable: element.matches(":read-write"),
      password: isPassword(element),
    };
  }

  // A point at which the menu is the element's own, and not that of a link, an image or a frame inside it.
  function menuSpot(element, selects) {
    const [selection, isBody, facts] = [window.getSelection(), element === document.body, menuFacts(element)];
    if (!selects || facts.editable || facts.media) selection.removeAllRanges();
    else if (!isBody) selection.selectAllChildren(element);
    // A right-click beside the selection would drop it.
    const range = selection.isCollapsed ? null : selection.getRangeAt(0);
    const centre = isBody ? null : aim(element);
    if (range && isBody) elementOf(range.startContainer).scrollIntoView({ block: "nearest", behavior: "instant" });
    const view = { left: 0, top: 0, width: window.innerWidth, height: window.innerHeight };
    const boxes = range ? [...range.getClientRects()] : isBody ? [view] : [...element.getClientRects()];
    const parts = [0.5, 0.25, 0.75, 0.05, 0.95, 0.01];
    const points = boxes.flatMap(({ left, top, width, height }) =>
      parts.flatMap((down) => parts.map((across) => [left + width * across, top + height * down])),
    );
    const hitAt = (point) => element.getRootNode().elementFromPoint(...point);
    const isOwn = (hit) =>
      (isBody ? hit : element.contains(hit)) &&
      !hit.matches("iframe, frame, embed, object, canvas, select, :disabled") &&
      JSON.stringify(menuFacts(hit)) === JSON.stringify(facts);
    const point = points.find((one) => isOwn(hitAt(one))) ?? [centre?.x ?? 1, centre?.y ?? 1];
    if (facts.editable) element.focus();
    const inField = () =>
      facts.password ? "" : element.value.slice(element.selectionStart, element.selectionEnd ?? 0);
    const spot = {
      ...menuFacts(hitAt(point) ?? element),
      selection: (element.matches("input, textarea") ? inField() : String(selection)).trim() || undefined,
      frame_url: window === window.top ? undefined : document.URL,
      began: window.performance.timeOrigin,
    };
    return JSON.parse(JSON.stringify({ ...spot, point }));
  }

  // Content scripts listen for these, to know the element that a menu item is about.
  function announceRightClick(element, [clientX, clientY]) {
    const hit = element.getRootNode().elementFromPoint(clientX, clientY) ?? element;
    const options = { bubbles: true, cancelable: true, composed: true, view: window, button: 2, clientX, clientY };
    const send = (type) => hit.dispatchEvent(new window.PointerEvent(type, { ...options, pointerType: "mouse" }));
    return ["pointerdown", "mousedown", "contextmenu", "pointerup", "mouseup"].map(send)[2];
  }

  async function addElement(id, context, url, words) {
    const [tag, properties, ...ends] = {
      selection: ["p", { textContent: words }],
      link: ["a", { href: url, textContent: words }],
      editable: ["input", { type: "text" }],
      password: ["input", { type: "password" }],
      image: ["img", { src: url, alt: words }, "load", "error"],
      video: ["video", { preload: "none", src: url }, "loadstart", "error"],
      audio: ["audio", { preload: "none", src: url, controls: true }, "loadstart", "error"],
      frame: ["iframe", { src: url, title: words }, "load"],
    }[context];
    const element = Object.assign(document.createElement(tag), { id }, properties);
    element.style.cssText = "position: fixed; inset: 0; z-index: 2147483647; width: 320px; height: 180px";
    const ended = ends.map((type) => new Promise((resolve) => element.addEventListener(type, resolve)));
    (document.body ?? document.documentElement).append(element);
    if (ended.length) await Promise.race(ended);
  }

  return { menuSpot, announceRightClick, addElement, removeElement: (id) => document.getElementById(id)?.remove() };
}
