// How a page's elements are styled and by which rules, and how many copies of each there are.
// biome-ignore lint/correctness/noUnusedVariables: this file is joined to page.js.
function pageLooks(window, { matches }) {
  const { document, CSS } = window;
  const MOST_ELEMENTS = 3000;
  const MOST_STYLED = 300;
  const MOST_RULES = 10_000;
  const NAME = /[.#](?:[\w-]|\\.)+/g;

  const styleOf = (element, property) => window.getComputedStyle(element).getPropertyValue(property);

  // A selector for its tag, id and classes. Names with a long number are made anew each time.
  function kindOf(element) {
    const names = (sign, words) => words.filter((word) => word && !/\d{3}/.test(word)).map((w) => sign + CSS.escape(w));
    const id = names("#", [element.getAttribute("id")]);
    const isWhole = element === document.documentElement || element === document.body;
    return [CSS.escape(element.localName), ...(isWhole ? [] : [...id, ...names(".", [...element.classList])])].join("");
  }

  const tagsDownTo = (element) =>
    element ? `${tagsDownTo(element.parentElement)}${CSS.escape(element.localName)}>` : "";

  function* rulesIn(holder) {
    for (const rule of holder.cssRules ?? []) {
      if (rule.selectorText) yield rule;
      else if (!rule.media || window.matchMedia(rule.media.mediaText).matches) yield* rulesIn(rule);
    }
  }

  function parsed(text) {
    const sheet = new window.CSSStyleSheet();
    sheet.replaceSync(text);
    return sheet;
  }

  function matching(selector) {
    try {
      return [...document.querySelectorAll(selector)];
    } catch {
      return []; // It names a namespace.
    }
  }

  const linkedSheets = () => matching("link[rel~=stylesheet]").map(({ href }) => href);

  // One element of each kind in each place. `files` are style sheets whose rules the document does not show.
  function styles(properties, files) {
    const byPath = new Map();
    for (const element of matching("html, body, body *, html > :not(head), html > :not(head) *").slice(
      0,
      MOST_ELEMENTS,
    )) {
      const path = tagsDownTo(element.parentElement) + kindOf(element);
      const isContent = !/^(script|style|link|template|meta|noscript)$/.test(element.localName);
      if (isContent && !byPath.has(path) && byPath.size < MOST_STYLED) byPath.set(path, element);
    }
    const paths = new Map([...byPath].map(([path, element]) => [element, path]));
    const elements = [...byPath].map(([path, element]) => ({
      path,
      selector: [kindOf(element), path].find((one) => document.querySelector(one) === element) ?? "",
      values: properties.map((property) => styleOf(element, property)),
    }));
    const written = matching("style").flatMap(({ sheet }) => (sheet && !sheet.disabled ? [["", sheet]] : []));
    const sheets = [...Object.entries(files).map(([file, text]) => [file, parsed(text)]), ...written];
    const rules = sheets
      .flatMap(([file, sheet]) => [...rulesIn(sheet)].map((rule) => [file, rule]))
      .slice(0, MOST_RULES)
      .map(([file, { selectorText, style }]) => ({
        file,
        selector: selectorText,
        names: selectorText.replace(/\[[^\]]*\]|:not\([^)]*\)/g, "").match(NAME) ?? [],
        matched: matching(selectorText).flatMap((element) => paths.get(element) ?? []),
        properties: properties.filter((one) => [...style].some((name) => name === one || name === "all")),
        important: [...style].some((name) => style.getPropertyPriority(name)),
      }));
    return { elements, rules };
  }

  // The elements on show, with those that are the same in kind, place and text counted together.
  function copies() {
    const isShown = (element) => element.checkVisibility({ visibilityProperty: true });
    const shown = [...matches(document, "*")].slice(0, MOST_ELEMENTS).filter(isShown);
    const [groups, totals] = [new Map(), new Map()];
    for (const element of shown) {
      const text = (element.shadowRoot ?? element).textContent.trim().slice(0, 80);
      const { width, height } = element.getBoundingClientRect();
      if (!text && !(width && height)) continue;
      const [kind, parent] = [kindOf(element), element.parentElement ? kindOf(element.parentElement) : ""];
      const selector = /[.#]/.test(kind) || !parent ? kind : `${parent}>${kind}`;
      const key = JSON.stringify([parent, kind, text]);
      if (!totals.has(selector)) totals.set(selector, [...matches(document, selector)].filter(isShown).length);
      if (!groups.has(key)) {
        const isRow =
          Boolean(element.closest("tr, [role=listitem], [role=row], [role=log]")) || element.localName === "li";
        const hasField = Boolean(element.querySelector("textarea, [contenteditable]")) || element.isContentEditable;
        groups.set(key, { kind, parent, text, selector, is_row: isRow, has_field: hasField, count: 0 });
      }
      groups.get(key).count++;
    }
    return [...groups.values()].map((group) => ({ ...group, matches: totals.get(group.selector) }));
  }

  return { styleOf, linkedSheets, styles, copies };
}
