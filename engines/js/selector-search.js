// For `site compare`: which rules of the extension's style sheets match, and which element is most like a lost one.
// biome-ignore-all lint/correctness/noUndeclaredVariables: element-traits.js and page-selectors.js are joined to this.
// biome-ignore lint/correctness/noUnusedVariables: selector_uses.py appends the call.
function selectorSearch() {
  // These depend on the user, or name a part of the element.
  const PASSING =
    /::[\w-]+(\([^)]*\))?|:(before|after|first-(line|letter)|hover|active|focus(-\w+)?|visited|target|checked)(?![\w-])/g;
  const MOST_ELEMENTS = 20_000;
  const LEAST_SCORE = 3;

  function* selectorsIn(holder, outer) {
    for (const rule of holder.cssRules ?? []) {
      if (rule.media && !matchMedia(rule.media.mediaText).matches) continue;
      const own = rule.selectorText ? selectorsInList(rule.selectorText) : [];
      const whole = own.map((one) => (outer ? one.replaceAll("&", outer) : one));
      if (rule.style?.length) yield* whole;
      yield* selectorsIn(rule, whole.length > 1 ? `:is(${whole.join(", ")})` : (whole[0] ?? outer));
    }
  }

  function firstMatch(selector) {
    try {
      return document.querySelector(selector);
    } catch {
      return null; // It names a namespace, or is an XPath.
    }
  }

  function matchedRules(text) {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(text);
    return [...new Set(selectorsIn(sheet, null))].flatMap((selector) => {
      const element = firstMatch(selector.replace(PASSING, ":is(*)"));
      return element ? [{ selector, traits: elementTraits(element) }] : [];
    });
  }

  function share(first, second) {
    const [own, others] = [new Set(first), new Set(second)];
    const common = [...own].filter((one) => others.has(one)).length;
    return common / (own.size + others.size - common || 1);
  }

  // `priceTag`, `price-tag` and `Price_tag__x7Yz` have words in common.
  const wordsOf = (texts) =>
    texts.flatMap((text) => text.match(/[A-Z]?[a-z]{3,}/g) ?? []).map((word) => word.toLowerCase());
  // Another price or date still has this form.
  const formOf = (text) => text.replace(/\d+/g, "0").replace(/\p{L}+/gu, "a");

  function likeness(lost, other) {
    const inPlace = lost.ancestors.map((one, at) => share(one.split(" "), other.ancestors[at]?.split(" ") ?? []));
    const hasText = Boolean(lost.text);
    return (
      1.5 * Number(lost.tag === other.tag) +
      3 * Number(hasText && lost.text === other.text) +
      1.5 * Number(hasText && formOf(lost.text) === formOf(other.text)) +
      share(wordsOf([lost.text]), wordsOf([other.text])) +
      2 * share(lost.names, other.names) +
      2 * share(wordsOf([...lost.names, ...lost.attributes]), wordsOf([...other.names, ...other.attributes])) +
      2 * share(lost.attributes, other.attributes) +
      (2 * inPlace.reduce((sum, one) => sum + one, 0)) / (inPlace.length || 1)
    );
  }

  function nearest(lost) {
    const roots = /** @type {ParentNode[]} */ ([document]);
    for (const root of roots)
      for (const one of root.querySelectorAll("*")) if (one.shadowRoot) roots.push(one.shadowRoot);
    const elements = roots.flatMap((root) => [...root.querySelectorAll("*")]).slice(0, MOST_ELEMENTS);
    const traits = elements.map(elementTraits);
    const { selectorOf } = pageSelectors(window, roots, () => true);
    return lost.map((one) => {
      const scores = traits.map((other) => likeness(one, other));
      const best = scores.indexOf(Math.max(...scores));
      return scores[best] >= LEAST_SCORE ? { selector: selectorOf(elements[best]), traits: traits[best] } : null;
    });
  }

  return { matchedRules: (sheets) => sheets.map(matchedRules), nearest };
}
