// Lists what a user could use in one document. page-selectors.js and page-cover.js are joined to this file.
// `listenersOf(target)` asks the browser for its listeners there, and `identify(listener)` where one was written.
// `pause()` lets other tasks run, so that a long page answers while it is listed and is not taken for one that hangs.
// With `sought`, it lists only the element that is at a point of the top document, or has the focus.
// biome-ignore-all lint/correctness/noUndeclaredVariables: the files are joined.
// biome-ignore lint/correctness/noUnusedVariables: each engine appends its own call.
async function pageControls(window, { listenersOf, identify, shadowOf, pause }, sought) {
  const { document } = window;
  const MOST_CONTROLS = 500;
  const BETWEEN_PAUSES = 2000;
  const MOST_CHOICES = 30;
  const USERS_EVENTS =
    /^((dbl|aux)?click|contextmenu|(mouse|pointer|key|drag|focus|select)\w*|drop|blur|input|change|submit|scroll|wheel|copy|paste)$/;
  const PRESSED_ROLES = /^(button|checkbox|link|menuitem\w*|option|radio|switch|tab|treeitem)$/;

  const openRoots = [];
  const elements = [];
  (function collect(root, isOpen) {
    if (isOpen) openRoots.push(root);
    for (const element of root.querySelectorAll("*")) {
      elements.push([element, isOpen]);
      const shadow = element.shadowRoot ?? shadowOf(element);
      if (shadow && !/^(input|select|textarea|video|audio|details|option|optgroup|img|use)$/.test(element.localName))
        collect(shadow, isOpen && Boolean(element.shadowRoot));
    }
  })(document, true);

  const isField = (element) =>
    element.localName === "textarea" ||
    (element.localName === "input" && !/^(button|submit|reset|image|checkbox|radio|file)$/.test(element.type));

  const { selectorOf, pathOf } = pageSelectors(window, openRoots, isField);
  const { coverOf } = pageCover(window);

  // An element's own `labels` searches the whole document each time.
  const labels = new Map();
  for (const [element] of elements.toReversed())
    if (element.localName === "label") labels.set(element.control, element);

  function kindOf(element, listeners) {
    const tag = element.localName;
    if (tag === "input") return /^(button|submit|reset|image)$/.test(element.type) ? "button" : element.type;
    if (tag === "textarea" || tag === "select") return tag;
    if (tag === "button" || tag === "summary" || PRESSED_ROLES.test(element.getAttribute("role"))) return "button";
    if (tag === "a" && element.hasAttribute("href")) return "link";
    if (element.isContentEditable) return element.parentElement?.isContentEditable ? null : "editable";
    if (listeners.length) return "other";
    // A framework listens at its root, and then only the pointer's shape tells.
    const hasHand = (one) => one && window.getComputedStyle(one).cursor === "pointer";
    return tag !== "label" && hasHand(element) && !hasHand(element.parentElement ?? element.parentNode.host)
      ? "button"
      : null;
  }

  function isShown(element) {
    if (!element.checkVisibility({ visibilityProperty: true })) return false;
    const { width, height } = element.getBoundingClientRect();
    return width > 0 && height > 0;
  }

  function choicesOf(element, kind) {
    if (kind === "select") {
      const others = [...element.options].filter((option) => !option.selected && !option.matches(":disabled"));
      return others.slice(0, MOST_CHOICES).map((option) => option.value || option.label);
    }
    if (kind === "range") return [element.max || "100", element.min || "0"];
    if (kind !== "number") return [];
    const [least, most] = [Number(element.min || Math.min(3, element.max || 3)), Number(element.max || Infinity)];
    return [String(Math.min(least + (element.min ? Number(element.step) || 1 : 0), most))];
  }

  function heldBy(element, kind) {
    if (kind === "editable") return tidy(element.textContent);
    if (kind === "select") return element.multiple ? "" : element.value || element.selectedOptions[0]?.label;
    return (isField(element) || kind === "radio") && element.value;
  }

  function checkedOf(element, kind) {
    if (kind === "checkbox" || kind === "radio") return element.checked;
    return element.hasAttribute("aria-checked") ? element.getAttribute("aria-checked") === "true" : null;
  }

  const usersListeners = (target) => listenersOf(target).filter(({ type }) => USERS_EVENTS.test(type));
  const typesOf = (listeners) => [...new Set(listeners.map(({ type }) => type))];
  function heardBy(listeners) {
    const places = listeners.map(({ listener }) => identify(listener));
    const ofExtension = listeners.filter((_, at) => String(places[at]).startsWith("moz-extension:"));
    return { events: typesOf(listeners), extension_events: typesOf(ofExtension), listeners: places };
  }
  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim().slice(0, 60);
  const whole = [window, document, document.documentElement, document.body].filter(Boolean);
  const inFrame = window !== window.top;

  // Whether anything could act on a press of it, or it is not meant to do anything.
  function isWired(element) {
    const ACTS = /^((dbl|aux)?click|(mouse|pointer|touch|drag|focus)\w*)$/;
    const BY_ITSELF = "a[href], label, summary, [popovertarget], [commandfor], [draggable=true]";
    const CHOSEN = "[aria-selected=true], [aria-pressed=true], [aria-current], .active, .selected, .current";
    const isButton = element.matches("button, input[type=button]") && !(element.form && element.type !== "button");
    if (!isButton || element.closest(BY_ITSELF) || element.matches(`${CHOSEN}, [aria-disabled=true], .disabled`))
      return true;
    // An extension's page may not run an `onclick` attribute, which Firefox lists all the same.
    const isRefused = (target, type) => /-extension:/.test(window.origin) && target.hasAttribute?.(`on${type}`);
    const hears = (target) => {
      const types = listenersOf(target).map(({ type }) => type);
      return types.some((type, at) => ACTS.test(type) && (!isRefused(target, type) || types.indexOf(type) !== at));
    };
    for (let at = element; at; at = at.assignedSlot ?? at.parentNode ?? at.host) if (hears(at)) return true;
    return hears(window) || [...element.querySelectorAll("*")].some(hears);
  }

  const listing = (controls, unlisted) => ({
    document: `${window.performance.timeOrigin} ${document.URL}`,
    controls,
    unlisted,
  });

  function described({ element, shown, isOpen, kind, listeners, covered }) {
    const named = element.getAttribute("aria-label") || labels.get(element)?.textContent;
    const label = tidy(
      named || (isField(element) || kind === "select" ? "" : element.textContent || element.value) || element.title,
    );
    return {
      selector: isOpen ? selectorOf(shown) : "",
      path: pathOf(element),
      tag: element.localName,
      kind,
      label,
      hint: [element.id, element.getAttribute("name"), element.placeholder, label].filter(Boolean).join(" "),
      ...heardBy(listeners),
      covered,
      value: String(heldBy(element, kind) || ""),
      checked: checkedOf(element, kind),
      name: element.getAttribute("name") ?? "",
      role: element.getAttribute("role") ?? "",
      limits: /^(number|range)$/.test(kind) ? [element.min, element.max, element.step] : [],
      invalid: element.validity?.valid === false || element.getAttribute("aria-invalid") === "true",
      choices: choicesOf(element, kind),
      href: kind === "link" ? String(element.href) : "",
      in_form: Boolean(element.form),
      is_wired: kind !== "button" || isWired(element),
      in_frame: inFrame,
    };
  }

  function innermostAt(point) {
    let [x, y] = point ?? [];
    for (let frame = window; point && frame !== window.top; frame = frame.parent) {
      // A frame of another site's cannot tell where it lies.
      if (!frame.frameElement) return null;
      const { left, top } = frame.frameElement.getBoundingClientRect();
      [x, y] = [x - left - frame.frameElement.clientLeft, y - top - frame.frameElement.clientTop];
    }
    const within = (root) => (point ? root.elementFromPoint(x, y) : root.activeElement);
    let element = within(document);
    while (element?.shadowRoot && ![null, element].includes(within(element.shadowRoot)))
      element = within(element.shadowRoot);
    return element?.localName === "iframe" ? null : element;
  }

  if (sought) {
    const around = [];
    for (let at = innermostAt(sought.point); at; at = at.parentElement ?? at.parentNode.host) around.push(at);
    const scrolls = (one) =>
      one.scrollHeight > one.clientHeight && /auto|scroll/.test(window.getComputedStyle(one).overflowY);
    const isWanted = { control: (one) => kindOf(one, []), scroller: scrolls, text: () => true }[sought.wanted];
    const inner = around.filter((one) => !whole.includes(one) && one.localName !== "form");
    const element = inner.find(isWanted) ?? (sought.wanted === "scroller" ? null : inner[0]);
    if (!element) return listing([], 0);
    const [kind, listeners] = [kindOf(element, []) ?? "other", usersListeners(element)];
    return listing([described({ element, shown: element, isOpen: true, kind, listeners, covered: false })], 0);
  }

  let examined = 0;
  const isTimeToPause = () => ++examined % BETWEEN_PAUSES === 0;

  const found = [];
  for (const [element, isOpen] of elements) {
    if (isTimeToPause()) await pause();
    // A form's fields hide its own properties of the same names, and are listed themselves.
    if (whole.includes(element) || element.localName === "form") continue;
    // A styled box to tick, or a file input, is often hidden behind its label.
    const isBehindLabel =
      element.localName === "input" &&
      /^(checkbox|radio|file)$/.test(element.type) &&
      (!isShown(element) || window.getComputedStyle(element).opacity === "0");
    const shown = (isBehindLabel && labels.get(element)) || element;
    if (!isShown(shown) || element.matches(":disabled") || element.readOnly) continue;
    const listeners = usersListeners(element);
    const kind = kindOf(element, listeners);
    if (kind) found.push({ element, shown, isOpen, kind, listeners, covered: false });
  }

  // The limit leaves out those that are covered, and then those that look like an earlier one.
  const shapes = new Set();
  const { first = [], alike = [] } = Object.groupBy(found, ({ element, kind, listeners }) => {
    const shape = [kind, element.getAttribute("class"), ...typesOf(listeners)].join();
    return shapes.size < shapes.add(shape).size ? "first" : "alike";
  });
  const [free, covered] = [[], []];
  for (const control of [...first, ...alike]) {
    if (free.length === MOST_CONTROLS) break;
    if (isTimeToPause()) await pause();
    control.covered = Boolean(coverOf(control.shown));
    (control.covered ? covered : free).push(control);
  }
  const kept = new Set([...free, ...covered].slice(0, MOST_CONTROLS));
  const listed = found.filter(
    (control) => kept.has(control) && control.shown.isConnected && control.element.isConnected,
  );
  const page = inFrame
    ? []
    : [{ selector: "body", tag: "body", kind: "other", ...heardBy(whole.flatMap(usersListeners)) }];
  return listing([...page, ...listed.map(described)], found.length - kept.size);
}
