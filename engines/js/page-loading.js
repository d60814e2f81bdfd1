// What a page shows to say that it is busy. page-selectors.js is joined to this file.
// biome-ignore-all lint/correctness/noUndeclaredVariables: the files are joined.
// biome-ignore lint/correctness/noUnusedVariables: this file is joined to page.js.
function pageLoading(window, { matches }) {
  const { document, CSS } = window;
  const MOST = 20;
  const LONGEST_TEXT = 60;
  const SPINNER = /spin|load(er|ing)|busy|progress|skeleton|shimmer|throbber|pending/i;
  const TITLES = "h1, h2, h3, h4, h5, h6, label, legend, th, dt, a, option, summary, [role=tab]";

  function isShown(element) {
    if (!element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return false;
    const { width, height, right, bottom } = element.getBoundingClientRect();
    return width > 1 && height > 1 && right + window.scrollX > 0 && bottom + window.scrollY > 0;
  }

  // With every class, and its parent's, since the page may end the spinning by taking one away.
  function byClasses(element) {
    const classes = (one) => [...(one?.classList ?? [])].map((name) => `.${CSS.escape(name)}`).join("");
    const own = (element.id ? `#${CSS.escape(element.id)}` : element.localName) + classes(element);
    return classes(element.parentElement) ? `${classes(element.parentElement)}>${own}` : own;
  }

  function isSpinner({ animationName = "", effect, playState }) {
    if (playState !== "running" || !effect?.target || effect.getComputedTiming().endTime !== Infinity) return false;
    const names = `${animationName} ${effect.target.id} ${effect.target.getAttribute("class")}`;
    const turns = effect.getKeyframes().some(({ rotate, transform }) => rotate || /rotate/.test(transform));
    // A picture that turns is often only an ornament.
    const isOrnament = /logo/i.test(names) || (effect.target.localName === "img" && !SPINNER.test(names));
    return !isOrnament && (turns || SPINNER.test(names));
  }

  // `words` is a pattern for the texts that may say so.
  function loadingSigns(words) {
    const [pattern, elements] = [new RegExp(words, "i"), [...matches(document, "body, body *")]];
    const roots = [document, ...elements.map((one) => one.shadowRoot).filter(Boolean)];
    const everything = [...new Set([...elements, ...roots.slice(1).flatMap((root) => [...matches(root, "*")])])];
    const { selectorOf } = pageSelectors(window, roots, () => false);
    const shown = (selector) => [...matches(document, selector)].filter(isShown).slice(0, MOST);

    const texts = everything.flatMap((element) => {
      const own = [...element.childNodes].filter((node) => node.nodeType === node.TEXT_NODE);
      const text = own.map(({ data }) => data.replace(/\s+/g, " ").trim()).find((one) => pattern.test(one));
      const isSign = text && text.length <= LONGEST_TEXT && isShown(element);
      return isSign ? [{ text, is_title: Boolean(element.closest(TITLES)) }] : [];
    });
    const animated = roots.flatMap((root) => [...root.getAnimations()].filter(isSpinner));
    const marked = ["[aria-busy=true]", "progress:not([value])", "[role=progressbar]:not([aria-valuenow], progress)"];
    const pictures = ["spinner", "loading", "loader"].map((name) => `img[src*=${name}]`);
    return {
      url: document.documentURI,
      texts: texts.slice(0, MOST),
      spinners: [
        ...[...marked, ...pictures].filter((selector) => shown(selector).length),
        ...new Set(
          animated
            .map(({ effect }) => effect.target)
            .filter(isShown)
            .map(byClasses),
        ),
      ],
      disabled: shown(":is(button, input[type=submit], input[type=button]):disabled").map(selectorOf).filter(Boolean),
      empty_fields: shown("input, textarea").filter((one) => !one.value).length,
    };
  }

  return { loadingSigns };
}
