// What an element is like, so that its counterpart can be sought in another version of the page.
// biome-ignore lint/correctness/noUnusedVariables: this file is joined to selector-calls.js and selector-search.js.
function elementTraits(element) {
  const [MOST_NAMES, MOST_ANCESTORS, LONGEST_TEXT] = [12, 6, 80];
  // A form's fields hide its own properties of the same names.
  const namesOf = (one) => {
    const read = (name) => (typeof one.getAttribute === "function" && one.getAttribute(name)) || "";
    const classes = read("class").split(/\s+/).filter(Boolean).slice(0, MOST_NAMES);
    return [...(read("id") ? [`#${read("id")}`] : []), ...classes.map((name) => `.${name}`)];
  };
  const ancestors = [];
  for (let at = element.parentElement; at && ancestors.length < MOST_ANCESTORS; at = at.parentElement)
    ancestors.push([String(at.localName), ...namesOf(at)].join(" "));
  const attributes = Array.from(element.attributes)
    .filter(({ name }) => !/^(class|id|style|value)$/.test(name))
    .slice(0, MOST_NAMES)
    .map(({ name, value }) => `${name}=${value.slice(0, LONGEST_TEXT)}`);
  const text = String(element.textContent).slice(0, 2000).replace(/\s+/g, " ").trim().slice(0, LONGEST_TEXT);
  return { tag: String(element.localName), names: namesOf(element), attributes, text, ancestors };
}

// The selectors of a list, which commas outside brackets and quotes part.
// biome-ignore lint/correctness/noUnusedVariables: as above.
function selectorsInList(list) {
  const parts = [""];
  let depth = 0;
  for (const [piece] of list.matchAll(/\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|./gs)) {
    depth += Number(piece === "(" || piece === "[") - Number(piece === ")" || piece === "]");
    if (piece === "," && !depth) parts.push("");
    else parts[parts.length - 1] += piece;
  }
  return parts.map((part) => part.trim());
}
