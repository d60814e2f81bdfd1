// Reads a page and aims input at it, for both engines. It runs apart from the page's scripts and sees only the DOM.
// biome-ignore-all lint/correctness/noUndeclaredVariables: page_scripts.py joins other files to this one.
// biome-ignore lint/correctness/noUnusedVariables: each engine appends its own call.
function pageHelpers(window) {
  const { document } = window;

  const isPassword = (element) => element.localName === "input" && element.type === "password";
  const bullets = (value) => "•".repeat(value.length);
  const shadows = pageShadows(window);
  const { shadowOf } = shadows;
  // What is read after every step and compared leaves closed shadow roots out, since Chromium must first seek them.
  const open = pageText(window, { shadowOf: (element) => element.shadowRoot, isPassword, bullets, refuse });
  const all = pageText(window, { shadowOf, isPassword, bullets, refuse });
  const { matches } = open;
  const { text, shownText } = all;

  function shownTexts(selector) {
    find(selector);
    return [...all.matches(document, selector)].map(shownText);
  }

  function state() {
    // The empty document that a new page starts with is "complete" too.
    const ready = document.readyState === "complete" && document.documentURI.includes("://");
    return {
      url: document.documentURI,
      title: document.title,
      ready,
      began: window.performance.timeOrigin,
      ...geometry(),
    };
  }

  // The argument makes Firefox pass over its caches.
  function reload() {
    window.location.reload(true);
    return window.performance.timeOrigin;
  }

  function view() {
    const shown = open.text();
    const hasSize = (element) => {
      const { width, height } = element.getBoundingClientRect();
      return width > 0 && height > 0;
    };
    return {
      url: document.documentURI,
      text: shown,
      blank: !shown && ![...document.querySelectorAll("body *, body ~ *, body ~ * *")].some(hasSize),
    };
  }

  // A line for each element. The browsers spell one style in different ways, so only its presence shows.
  function markup() {
    // The extension's address has another length in each browser, and would move the cut.
    const start = (value) => value.replace(/\w+-extension:\/\/[\w-]+/g, "extension://self").slice(0, 200);
    const written = ({ name, value }) => (name === "style" ? name : `${name}=${JSON.stringify(start(value))}`);
    return [...matches(document, "*")]
      .slice(0, 5000)
      .map((element) => [element.localName, ...[...element.attributes].map(written).sort()].join(" "))
      .join("\n");
  }

  function appearance() {
    const elements = [...matches(document, "*")].slice(0, 5000);
    // What a canvas, a video or an animation draws does not show in the DOM.
    const moves =
      elements.some((one) => one.localName === "canvas" || (one.localName === "video" && !one.paused)) ||
      document.getAnimations().some(({ playState }) => playState === "running");
    const facts = JSON.stringify([
      geometry(),
      moves && Math.floor(Date.now() / 1000),
      document.documentElement?.outerHTML,
      elements.map((one) => [one.shadowRoot?.innerHTML, one.value, one.checked, one.scrollTop, one.complete].join()),
    ]);
    let hash = 0;
    for (let at = 0; at < facts.length; at++) hash = (Math.imul(hash, 31) + facts.charCodeAt(at)) | 0;
    return hash;
  }

  // A hidden page is given no frames.
  const nextFrame = () =>
    document.hidden || new Promise((resolve) => window.requestAnimationFrame(() => resolve(true)));

  function geometry() {
    const { scrollWidth = 0, scrollHeight = 0 } = document.documentElement ?? {};
    return {
      viewport: [window.innerWidth, window.innerHeight],
      scroll: [Math.round(window.scrollX), Math.round(window.scrollY)],
      size: [Math.max(scrollWidth, window.innerWidth), Math.max(scrollHeight, window.innerHeight)],
      visible: document.visibilityState === "visible",
    };
  }

  // The codes are those of engines/errors.py.
  function refuse(code, message) {
    throw Object.assign(new Error(`${code}: ${message}`), { code, sentence: message });
  }

  const has = (selector) => Boolean(all.firstMatch(selector));
  const showsOpenly = (selector) => Boolean(open.shownMatch(selector));

  // A match in a closed shadow root counts only if no other is on show.
  const find = (selector) =>
    open.shownMatch(selector) ??
    all.firstMatch(selector) ??
    refuse("no-match", `Nothing matches ${selector}. See what is there with \`preview-describe\`.`);

  // A snapshot's row may be a piece of text, or the document.
  function elementOf(node, name) {
    if (!node?.isConnected) refuse("stale-uid", `${name} has left the page. Run \`preview-describe\` again.`);
    if (node.nodeType === node.DOCUMENT_NODE) return node.body ?? node.documentElement;
    return node.nodeType === node.ELEMENT_NODE ? node : (node.parentElement ?? node.parentNode.host);
  }

  const tagOf = (element) => `<${element.localName}${element.id ? `#${element.id}` : ""}>`;

  function requireUsable(element) {
    if (!element.checkVisibility({ visibilityProperty: true }))
      refuse("not-interactable", `${tagOf(element)} is not visible.`);
    if (element.matches(":disabled")) refuse("not-interactable", `${tagOf(element)} is disabled.`);
  }

  function requireUncovered(element) {
    const cover = pageCover(window).coverOf(element);
    const reason = cover?.hasAttribute("inert") ? "is inert" : cover && `is covered by ${tagOf(cover)}`;
    if (reason) refuse("not-interactable", `${tagOf(element)} ${reason}.`);
  }

  // `at` is as `Position` in engines/page.py. For the root element, it is in the viewport.
  function aimAt(element, at) {
    const isRoot = element === document.documentElement;
    const viewport = { left: 0, top: 0, width: window.innerWidth, height: window.innerHeight };
    const boxOf = () => (isRoot ? viewport : element.getBoundingClientRect());
    const { width, height } = boxOf();
    const [dx, dy] = [at.x + at.x_share * Math.max(width - 1, 0), at.y + at.y_share * Math.max(height - 1, 0)];
    const [name, where] = [isRoot ? "the viewport" : tagOf(element), `The point ${Math.round(dx)},${Math.round(dy)}`];
    if (dx >= width || dy >= height)
      refuse("not-interactable", `${where} is outside ${name}, which is ${Math.round(width)}x${Math.round(height)}.`);
    const pointNow = () => [boxOf().left + dx, boxOf().top + dy];
    const { hitAt, takesClickFor } = pageCover(window);
    const scrolls = [
      () => {},
      () => element.scrollIntoView({ block: "nearest", behavior: "instant" }),
      () => {
        const [x, y] = pointNow();
        window.scrollBy({ left: x - viewport.width / 2, top: y - viewport.height / 2, behavior: "instant" });
      },
    ];
    let hit = null;
    for (const scroll of scrolls) {
      scroll();
      const [[x, y], corner] = [pointNow(), element.getBoundingClientRect()];
      hit = hitAt([x, y], element);
      if (isRoot || (hit && takesClickFor(hit, element))) return { x, y, dx: x - corner.left, dy: y - corner.top };
    }
    refuse("not-interactable", `${where} of ${name} is ${hit ? `covered by ${tagOf(hit)}` : "out of view"}.`);
  }

  // Where a user would click: in the viewport, and as an offset from the element's corner.
  function aim(element, at = null) {
    requireUsable(element);
    if (at) return aimAt(element, at);
    let cover = null;
    for (const block of ["nearest", "center", "end", "start"]) {
      element.scrollIntoView({ block, behavior: "instant" });
      if (![...element.getClientRects()].some(({ width, height }) => width && height))
        refuse("not-interactable", `${tagOf(element)} has no size.`);
      const { hitAt, pointsIn, takesClickFor } = pageCover(window);
      const whole = element.getBoundingClientRect();
      for (const [x, y] of pointsIn(element)) {
        const hit = hitAt([x, y], element);
        if (hit && takesClickFor(hit, element)) return { x, y, dx: x - whole.left, dy: y - whole.top };
        cover ??= hit;
      }
    }
    requireUncovered(element);
    refuse("not-interactable", `${tagOf(element)} is ${cover ? `covered by ${tagOf(cover)}` : "out of view"}.`);
  }

  function announceChange(element) {
    for (const type of ["input", "change"])
      element.dispatchEvent(new window.Event(type, { bubbles: true, composed: true }));
  }

  // A drop-down's list is the system's own window, which no input reaches. Returns whether this was such an option.
  function chooseOption(option) {
    const select = option.localName === "option" && option.closest("select");
    if (!select) return false;
    requireUsable(select);
    requireUncovered(select);
    if (option.matches(":disabled")) refuse("not-interactable", `${tagOf(option)} is disabled.`);
    select.focus();
    option.selected = select.multiple ? !option.selected : true;
    announceChange(select);
    return true;
  }

  // Focus a field with its content selected, ready for keys; or set a picker, which keys do not drive alike anywhere.
  function prepareTyping(target, typed) {
    const element = target.control ?? target;
    requireUsable(element);
    if (element.localName === "select") {
      const option = [...element.options].find(({ label, value }) => label === typed || value === typed);
      return { needsKeys: !chooseOption(option ?? refuse("no-match", `${tagOf(element)} has no such option.`)) };
    }
    const isInput = element.localName === "input";
    const pressed = isInput && /^(button|submit|reset|image|checkbox|radio|file)$/.test(element.type);
    const isField = (isInput && !pressed) || element.localName === "textarea";
    if (!isField && !element.isContentEditable) refuse("not-interactable", `${tagOf(element)} takes no text.`);
    if (element.readOnly) refuse("not-interactable", `${tagOf(element)} is read-only.`);
    requireUncovered(element);
    element.focus();
    if (isInput && /^(date|time|datetime-local|month|week|color|range)$/.test(element.type)) {
      const before = element.value;
      element.value = typed;
      // A slider stops at the nearest of its steps.
      const isOnSlider = element.type === "range" && +typed >= +(element.min || 0) && +typed <= +(element.max || 100);
      if (!isOnSlider && element.value !== typed.toLowerCase() && element.value !== typed) {
        element.value = before;
        refuse("not-interactable", `${tagOf(element)} takes no such ${element.type} value.`);
      }
      announceChange(element);
      return { needsKeys: false };
    }
    if (isField) element.select();
    else window.getSelection().selectAllChildren(element);
    return { needsKeys: true, password: isPassword(element) };
  }

  function scroll(element, pixels) {
    const page = document.scrollingElement;
    if (pixels !== null) (element ?? page).scrollBy({ top: pixels, behavior: "instant" });
    else if (element) element.scrollIntoView({ block: "center", behavior: "instant" });
    else page.scrollTo({ top: page.scrollHeight, behavior: "instant" });
  }

  function selectText(element) {
    requireUsable(element);
    element.scrollIntoView({ block: "nearest", behavior: "instant" });
    if (element.matches("input, textarea")) {
      element.focus();
      element.select();
    } else window.getSelection().selectAllChildren(element);
    // A user's selection ends with this event, and many extensions wait for it.
    const { right: clientX, bottom: clientY } = element.getBoundingClientRect();
    element.dispatchEvent(new window.MouseEvent("mouseup", { bubbles: true, composed: true, clientX, clientY }));
    return text(element);
  }

  // A page often hides its file input behind a label.
  function fileInput(target) {
    const input = target.control ?? target;
    if (input.localName !== "input" || input.type !== "file")
      refuse("not-interactable", `${tagOf(input)} is no file input.`);
    if (input.disabled) refuse("not-interactable", `${tagOf(input)} is disabled.`);
    return input;
  }

  const takesFile = (target) => (target.control ?? target).type === "file";

  const DRAGGED = Symbol.for("orchestrator.dragged");
  function sendDrag(element, type, dataTransfer) {
    const { x: clientX, y: clientY } = element.getBoundingClientRect();
    const options = { bubbles: true, cancelable: true, composed: true, dataTransfer, clientX, clientY };
    return element.dispatchEvent(new window.DragEvent(type, options));
  }

  // Returns whether the element is dragged by the system's drag and drop.
  function startDrag(target) {
    const element = target.closest('[draggable="true"]');
    if (!element) return false;
    aim(element);
    globalThis[DRAGGED] = { element, data: new window.DataTransfer() };
    sendDrag(element, "dragstart", globalThis[DRAGGED].data);
    return true;
  }

  function drop(target) {
    const { element, data } = globalThis[DRAGGED] ?? refuse("not-interactable", "A drag cannot leave its frame.");
    delete globalThis[DRAGGED];
    aim(target);
    sendDrag(target, "dragenter", data);
    // A place takes a drop by cancelling this event.
    sendDrag(target, sendDrag(target, "dragover", data) ? "dragleave" : "drop", data);
    sendDrag(element, "dragend", data);
  }

  function tree(element, depth) {
    const attributes = Object.fromEntries([...element.attributes].map(({ name, value }) => [name, value]));
    if (isPassword(element) && "value" in attributes) attributes.value = bullets(attributes.value);
    const nodes = [...(shadowOf(element)?.childNodes ?? []), ...element.childNodes];
    const children = nodes.filter((node) => node.nodeType === node.ELEMENT_NODE);
    const words = nodes.filter((node) => node.nodeType === node.TEXT_NODE).map((node) => node.data);
    const found = { tag: element.localName, attributes, text: words.join(" ").replace(/\s+/g, " ").trim() };
    if (["input", "textarea", "select"].includes(element.localName)) {
      found.value = isPassword(element) ? bullets(element.value) : element.value;
    }
    // At the last level the text is all that lies below.
    if (depth <= 0 && children.length)
      return { ...found, text: text(element), children: [], truncated: children.length };
    return { ...found, children: children.map((child) => tree(child, depth - 1)) };
  }

  return {
    state,
    reload,
    nextFrame,
    text,
    shownText,
    shownTexts,
    view,
    markup,
    appearance,
    find,
    has,
    showsOpenly,
    isSeen: (element) => pageSight(window).isSeen(element),
    ...shadows,
    scroll,
    selectText,
    fileInput,
    takesFile,
    startDrag,
    drop,
    elementOf,
    aim,
    chooseOption,
    prepareTyping,
    tree,
    ...pagePictures(window, { ...all, shadowOf, refuse, tagOf }),
    ...pageLoading(window, { matches }),
    ...pageWords(window),
    ...pageMenus(window, { aim, elementOf, isPassword }),
    ...pageLooks(window, { matches }),
    ...pageStates(window, { ...all, has, isPassword }),
  };
}
