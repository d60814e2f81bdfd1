// Names the elements of one document. `openRoots` are the document and the shadow roots that a selector reaches.
// The children of each parent and the matches of each name are looked up once, so a long page stays cheap.
// biome-ignore lint/correctness/noUnusedVariables: this file is joined to page-controls.js.
function pageSelectors({ CSS }, openRoots, isField) {
  // A framework numbers these, or makes them at random.
  const isLasting = (name) => name && !/\d{3}|[:«]|[0-9a-f]{8}/.test(name);
  const idOf = (element) => element.getAttribute("id");
  const kept = (known, key, compute) => (known.has(key) ? known : known.set(key, compute())).get(key);
  const [matching, places, holding, unique, paths] = [new Map(), new Map(), new Map(), new Map(), new Map()];

  const matchesOf = (name) =>
    kept(matching, name, () => new Set(openRoots.flatMap((root) => [...root.querySelectorAll(name)])));

  // Its index among the siblings that have its tag, and the list of those.
  function placeOf(element) {
    if (!places.has(element)) {
      const byTag = new Map();
      for (let child = element.parentNode.firstElementChild; child; child = child.nextElementSibling) {
        const alike = kept(byTag, child.localName, () => []);
        places.set(child, { index: alike.push(child) - 1, alike });
      }
    }
    return places.get(element);
  }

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
    // For each element that `path` matches, the one from which the path starts.
    let starts = null;
    const named = (name) => (starts ? starts.filter((one) => matchesOf(name).has(one)) : [...matchesOf(name)]);
    for (let at = element; at; at = at.parentElement) {
      const name = namesOf(at).find((one) => kept(unique, one + path, () => named(one).length === 1));
      if (name) return name + path;
      const [tag, { index, alike }] = [CSS.escape(at.localName), placeOf(at)];
      const step = alike.length > 1 ? `${tag}:nth-of-type(${index + 1})` : tag;
      const byIndex = () => Map.groupBy(named(tag), (one) => placeOf(one).index);
      const found = alike.length > 1 ? (kept(holding, tag + path, byIndex).get(index) ?? []) : null;
      if (!at.parentElement) return (found ?? named(tag)).length === 1 ? step + path : "";
      starts = kept(holding, `>${step}${path}`, () => (found ?? named(tag)).map((one) => one.parentElement));
      path = `>${step}${path}`;
    }
    return "";
  }

  function pathOf(element) {
    if (!element) return "";
    return kept(paths, element, () => {
      if (isLasting(idOf(element))) return `#${idOf(element)}`;
      const parent = element.parentElement ?? element.parentNode?.host;
      return `${pathOf(parent)}>${element.localName}${placeOf(element).index}`;
    });
  }

  return { selectorOf, pathOf };
}
