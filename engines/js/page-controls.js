// Lists what a user could use in one document. `eventsOf(target)` asks the browser which listeners it has there.
// With `sought`, it lists only the element that is at a point of the top document, or has the focus.
// biome-ignore lint/correctness/noUnusedVariables: each engine appends its own call.
function pageControls(window, eventsOf, shadowOf, sought) {
  const { document, CSS } = window;
  const MOST_CONTROLS = 500;
  const MOST_CHOICES = 30;
  const USERS_EVENTS =
    /^((dbl|aux)?click|contextmenu|(mouse|pointer|key|drag|focus|select)\w*|drop|blur|input|change|submit|scroll|wheel|copy|paste)$/;
  const PRESSED_ROLES = /^(button|checkbox|link|menuitem\w*|option|radio|switch|tab|treeitem)$/;
  // A framework numbers these, or makes them at random.
  const isLasting = (name) => name && !/\d{3}|[:«]|[0-9a-f]{8}/.test(name);
  const idOf = (element) => element.getAttribute("id");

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

  const isOnly = (selector) => openRoots.reduce((sum, root) => sum + root.querySelectorAll(selector).length, 0) === 1;

  function namesOf(element) {
    const tag = CSS.escape(element.localName);
    const attributes = ["name", "data-testid", "aria-label", "value", "title", "href", "type"]
      .map((name) => [name, element.getAttribute(name)])
      .filter(
        ([name, value]) =>
          isLasting(value) && /^[\w ./#-]{1,40}$/.test(value) && (name !== "value" || !isField(element)),
      )
      .map(([name, value]) => `${tag}[${name}="${value}"]`);
    const classes = [...element.classList].filter(isLasting).slice(0, 1);
    return [
      ...(isLasting(idOf(element)) ? [`#${CSS.escape(idOf(element))}`] : []),
      ...attributes,
      ...classes.map((name) => `${tag}.${CSS.escape(name)}`),
      tag,
    ];
  }

  // The shortest that finds it alone: by a name, or else by its place below an element that has one.
  function selectorOf(element) {
    let path = "";
    for (let at = element; at; at = at.parentElement) {
      const named = namesOf(at).find((name) => isOnly(name + path));
      if (named) return named + path;
      const alike = [...(at.parentNode?.children ?? [])].filter((one) => one.localName === at.localName);
      const step = CSS.escape(at.localName) + (alike.length > 1 ? `:nth-of-type(${alike.indexOf(at) + 1})` : "");
      if (!at.parentElement) return isOnly(step + path) ? step + path : "";
      path = `>${step}${path}`;
    }
    return "";
  }

  function pathOf(element) {
    if (!element) return "";
    if (isLasting(idOf(element))) return `#${idOf(element)}`;
    const alike = [...(element.parentNode?.children ?? [])].filter((one) => one.localName === element.localName);
    return `${pathOf(element.parentElement ?? element.parentNode?.host)}>${element.localName}${alike.indexOf(element)}`;
  }

  const isField = (element) =>
    element.localName === "textarea" ||
    (element.localName === "input" && !/^(button|submit|reset|image|checkbox|radio|file)$/.test(element.type));

  function kindOf(element, events) {
    const tag = element.localName;
    if (tag === "input") return /^(button|submit|reset|image)$/.test(element.type) ? "button" : element.type;
    if (tag === "textarea" || tag === "select") return tag;
    if (tag === "button" || tag === "summary" || PRESSED_ROLES.test(element.getAttribute("role"))) return "button";
    if (tag === "a" && element.hasAttribute("href")) return "link";
    if (element.isContentEditable) return element.parentElement?.isContentEditable ? null : "editable";
    if (events.length) return "other";
    // A framework listens at its root, and then only the pointer's shape tells.
    const hasHand = (one) => one && window.getComputedStyle(one).cursor === "pointer";
    return tag !== "label" && hasHand(element) && !hasHand(element.parentElement ?? element.parentNode.host)
      ? "button"
      : null;
  }

  function isShown(element) {
    const { width, height } = element.getBoundingClientRect();
    return width > 0 && height > 0 && element.checkVisibility({ visibilityProperty: true });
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

  const usersEvents = (...targets) => [...new Set(targets.flatMap(eventsOf))].filter((type) => USERS_EVENTS.test(type));
  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim().slice(0, 60);
  const whole = [window, document, document.documentElement, document.body].filter(Boolean);
  const inFrame = window !== window.top;

  function described(element, kind, selector) {
    const named = element.getAttribute("aria-label") || element.labels?.[0]?.textContent;
    const label = tidy(
      named || (isField(element) || kind === "select" ? "" : element.textContent || element.value) || element.title,
    );
    return {
      selector,
      path: pathOf(element),
      tag: element.localName,
      kind,
      label,
      hint: [element.id, element.getAttribute("name"), element.placeholder, label].filter(Boolean).join(" "),
      events: usersEvents(element),
      value: String((kind === "editable" ? tidy(element.textContent) : isField(element) && element.value) || ""),
      choices: choicesOf(element, kind),
      href: kind === "link" ? String(element.href) : "",
      in_form: Boolean(element.form),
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
    return element ? [described(element, kindOf(element, []) ?? "other", selectorOf(element))] : [];
  }

  const found = inFrame ? [] : [{ selector: "body", tag: "body", kind: "other", events: usersEvents(...whole) }];

  for (const [element, isOpen] of elements) {
    if (found.length >= MOST_CONTROLS) break;
    // A form's fields hide its own properties of the same names, and are listed themselves.
    if (whole.includes(element) || element.localName === "form") continue;
    // A styled box to tick, or a file input, is often hidden behind its label.
    const isCovered =
      /^(checkbox|radio|file)$/.test(element.type) &&
      (!isShown(element) || window.getComputedStyle(element).opacity === "0");
    const shown = (isCovered && element.labels?.[0]) || element;
    if (!isShown(shown) || element.matches(":disabled") || element.readOnly) continue;
    const kind = kindOf(element, usersEvents(element));
    if (kind) found.push(described(element, kind, isOpen ? selectorOf(shown) : ""));
  }
  return found;
}
