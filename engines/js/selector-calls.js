// Reports what the extension's scripts seek in a web page, and where they change it. Each row is sent once for a
// document. Only a browser that was started for `site compare` loads this. engines/selector_uses.py reads the rows.
// biome-ignore-all lint/correctness/noUndeclaredVariables: element-traits.js is joined to this file.
// biome-ignore lint/correctness/noUnusedVariables: each engine appends its own call.
function traceSelectors(send) {
  const scope = /** @type {Untyped} */ (globalThis.window);
  if (!scope?.document || scope.location.protocol.endsWith("-extension:")) return;
  const MOST_ROWS = 20_000;
  const EXTENSIONS_FRAME = /(?:[a-z]+-extension:\/\/\S+?|<anonymous code>):\d+:\d+/g;
  const THIS_SCRIPT = /orchestrator-prelude|resource:\/\/orchestrator/;
  const FIRST_NODE = 9;
  // In the page's own world the page's calls come here too.
  const isSharedWithPage = scope === globalThis && !globalThis.chrome?.runtime?.id;
  const { Document, DocumentFragment, DOMTokenList, Element, Node } = scope;
  const resolved = Promise.resolve();
  const made = new WeakSet();
  const sent = new Set();
  let batch = [];
  let isBusy = false;

  function report(key, row) {
    if (sent.has(key) || sent.size >= MOST_ROWS) return;
    sent.add(key);
    if (batch.push(row) > 1) return;
    resolved.then(() => {
      const rows = batch;
      batch = [];
      send(JSON.stringify(rows.flatMap((one) => one())));
    });
  }

  // Null for a call that is the page's, or that of our own listing of controls.
  function callerFrames() {
    const lines = String(new Error().stack).split("\n");
    if (lines.some((line) => line.includes("orchestrator-controls"))) return null;
    const frames = lines
      .filter((line) => !THIS_SCRIPT.test(line))
      .flatMap((line) => line.match(EXTENSIONS_FRAME) ?? []);
    return frames.length || !isSharedWithPage ? frames : null;
  }

  // `before` runs ahead of the call, and gives what is to be done with the call's result.
  function watch(owners, names, before) {
    for (const { prototype } of owners) {
      for (const name of names.filter((one) => typeof prototype[one] === "function")) {
        const apply = (call, self, args) => {
          const frames = isBusy ? null : callerFrames();
          const after = frames && unseen(() => before({ name, call, self, args, frames }));
          const result = Reflect.apply(call, self, args);
          if (after) unseen(() => after(result));
          return result;
        };
        const value = new Proxy(prototype[name], { apply });
        Object.defineProperty(prototype, name, { value, writable: true, configurable: true, enumerable: true });
      }
    }
  }

  function unseen(work) {
    isBusy = true;
    try {
      return work();
    } catch {
      return null; // The extension's own call throws too, or its arguments are none that we can read.
    } finally {
      isBusy = false;
    }
  }

  function isOwn(node) {
    for (let at = node; at; at = at.parentNode ?? (at.nodeType === Node.DOCUMENT_FRAGMENT_NODE && at.host))
      if (made.has(at)) return true;
    return false;
  }

  // What it finds among the elements that it has made itself says nothing of the page.
  function noteSearch({ self, frames }, written, found) {
    if (isOwn(self) || (self.nodeType !== Node.DOCUMENT_NODE && !self.isConnected)) return;
    const element = found.find((one) => !isOwn(one));
    if (found.length && !element) return;
    // For a search below an element, jQuery gives that element an id of its own.
    const selector = written.replace(/#sizzle[\d.]+|\[id='sizzle[\d.]+'\]/g, ":scope");
    const key = JSON.stringify([selector, frames, Boolean(element)]);
    if (sent.has(key)) return;
    const traits = element ? elementTraits(element) : null;
    const isInFrame = scope !== scope.top;
    report(key, () => ({ selector, frames, traits, isInFrame }));
  }

  const listOf = (found) => (found ? ("nodeType" in found ? [found] : Array.from(found)) : []);
  const escaped = (name) => scope.CSS.escape(name);
  const AS_SELECTOR = {
    querySelector: (selector) => selector,
    closest: (selector) => selector,
    getElementById: (id) => `#${escaped(id)}`,
    getElementsByClassName: (names) => `.${names.trim().split(/\s+/).map(escaped).join(".")}`,
    getElementsByName: (name) => `[name=${JSON.stringify(name)}]`,
    getElementsByTagName: (tag) => tag,
  };
  const roots = [Document, DocumentFragment, Element];
  watch(roots, Object.keys(AS_SELECTOR), (use) => (found) => {
    noteSearch(use, AS_SELECTOR[use.name](String(use.args[0])), listOf(found));
  });
  watch([Element], ["matches", "webkitMatchesSelector"], (use) => (isMatch) => {
    noteSearch(use, String(use.args[0]), isMatch ? [use.self] : []);
  });
  // One selector of a list may be lost while the others still match. A bare tag comes and goes with the content.
  watch(roots, ["querySelectorAll"], (use) => (found) => {
    const parts = selectorsInList(String(use.args[0]));
    const named = parts.length > 1 ? parts.filter((part) => /[.#[]/.test(part)) : [];
    for (const part of named) noteSearch(use, part, listOf(use.call.call(use.self, part)));
    if (named.length < parts.length) noteSearch(use, String(use.args[0]), listOf(found));
  });
  // Reading the extension's own result could use it up.
  watch([Document], ["evaluate"], (use) => () => {
    const [path, self, resolver] = use.args;
    const node = use.call.call(use.self, path, self, resolver, FIRST_NODE).singleNodeValue;
    const element = node?.nodeType === Node.ELEMENT_NODE ? node : (node?.ownerElement ?? node?.parentElement);
    noteSearch({ ...use, self }, String(path), listOf(element));
  });

  function noteNames(names) {
    for (const name of names) report(`name ${name}`, () => ({ name }));
  }

  function noteEdit(edit, element, frames) {
    const tag = element.localName;
    report(JSON.stringify([edit, frames]), () => ({ edit, tag, frames }));
  }

  function noteAdded(element, frames) {
    made.add(element);
    for (const one of [element, ...element.querySelectorAll("[class], [id]")]) noteNames(elementTraits(one).names);
    // A style sheet's text may be set just after it is added.
    if (element.localName === "style") report(element, () => ({ sheet: element.textContent, frames }));
    else noteEdit("adds", element, frames);
  }

  watch([Document], ["createElement", "createElementNS"], () => (element) => made.add(element));
  watch(
    [DOMTokenList],
    ["add", "toggle"],
    ({ args }) =>
      () =>
        noteNames(args.map((name) => `.${name}`)),
  );

  const ADDING = ["append", "prepend", "before", "after", "replaceWith", "replaceChildren", "insertAdjacentElement"];
  function adding({ self, args, frames }) {
    if (!self.isConnected || isOwn(self)) return null;
    const given = args.flatMap((one) => (one?.nodeType === Node.DOCUMENT_FRAGMENT_NODE ? [...one.children] : [one]));
    const added = given.filter((one) => one?.nodeType === Node.ELEMENT_NODE && !one.isConnected);
    return () => added.forEach((element) => void noteAdded(element, frames));
  }
  watch([Element], ADDING, adding);
  watch([Node], ["appendChild", "insertBefore", "replaceChild"], adding);
  watch([Element], ["insertAdjacentHTML"], ({ self, args, frames }) => {
    if (!self.isConnected || isOwn(self)) return null;
    const parent = /^(beforebegin|afterend)$/i.test(args[0]) ? self.parentNode : self;
    const earlier = new Set(parent.children);
    return () => [...parent.children].forEach((one) => void (earlier.has(one) || noteAdded(one, frames)));
  });

  // The proxy cannot tell a content script's requests from the page's.
  function sending({ frames }) {
    return () => report(JSON.stringify(["sends", frames]), () => ({ edit: "sends", tag: "", frames }));
  }
  watch([{ prototype: globalThis }], ["fetch"], sending);
  watch([globalThis.XMLHttpRequest], ["send"], sending);

  function removing(element, frames) {
    const isThePages = element.nodeType === Node.ELEMENT_NODE && element.isConnected && !isOwn(element);
    return isThePages ? () => noteEdit("removes", element, frames) : null;
  }
  watch([Element], ["remove"], ({ self, frames }) => removing(self, frames));
  watch([Node], ["removeChild"], ({ args, frames }) => removing(args[0], frames));
}
