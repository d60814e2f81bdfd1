// What a page's fields and boxes hold, and how many elements are on show.
// biome-ignore lint/correctness/noUnusedVariables: this file is joined to page.js.
function pageStates({ document }, { has, matches, text, isPassword }) {
  function countShown(selector) {
    if (!has(selector)) return 0;
    return [...matches(document, selector)].filter((one) => one.checkVisibility({ visibilityProperty: true })).length;
  }

  function valuesOf(element) {
    if (element.localName === "select") {
      const chosen = [...element.selectedOptions].flatMap(({ value, label }) => [value, label]);
      return chosen.length ? chosen : [""];
    }
    if (/^(input|textarea)$/.test(element.localName)) return [element.value];
    return element.isContentEditable ? [text(element)] : [];
  }

  function stateOf(target) {
    const element = target.closest("label")?.control ?? target;
    const stated = element.getAttribute("aria-checked") ?? element.getAttribute("aria-pressed");
    const isBox = element.localName === "input" && /^(checkbox|radio)$/.test(element.type);
    const checked = isBox ? element.checked : stated === null ? null : stated === "true";
    return { values: valuesOf(element), checked, password: isPassword(element) };
  }

  return { countShown, stateOf };
}
