// The file tree. Only the rows in sight are elements, so its size does not matter.

import { $, baseName, el, fill } from "./dom.js";

const ROW_HEIGHT = 26;
const ROWS_BEYOND_SIGHT = 10;
const OPEN_ALL_UP_TO = 40;
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

export class Tree {
  #box = $("#tree");
  #filter = $("#filter");
  #paths = [];
  #complete = true;
  #root = new Map();
  #toggled = new Map();
  #rows = [];
  #cursor = null;
  #state = { current: null, unsaved: new Set(), marked: new Set() };
  #openFile;

  constructor(openFile) {
    this.#openFile = openFile;
    this.#box.addEventListener("scroll", () => this.#draw());
    this.#box.addEventListener("keydown", (event) => this.#onKey(event));
    this.#filter.addEventListener("keydown", (event) => {
      // While an input method composes, these keys choose among its words.
      if (!event.isComposing && ["ArrowDown", "ArrowUp", "Enter"].includes(event.key)) this.#onKey(event);
    });
    this.#filter.addEventListener("input", () => {
      this.#layOut();
      this.#moveTo(0);
    });
    new ResizeObserver(() => this.#draw()).observe(this.#box);
  }

  /** The path that the keys act on. A file that has just been made or moved may not be listed yet. */
  get cursor() {
    return this.#cursor;
  }

  /** With a slash at its end, or empty at the top. */
  get folderAtCursor() {
    const row = this.#rows[this.#indexOf(this.#cursor)];
    const folder = !row ? "" : row.expanded === null ? parentOf(row.path) : row.path;
    return folder && `${folder}/`;
  }

  setFiles({ paths, folders, complete }) {
    const was = this.#indexOf(this.#cursor);
    this.#paths = paths;
    this.#complete = complete;
    this.#root = new Map();
    // A folder's path is given a slash, and so ends in an empty name.
    for (const path of [...paths, ...folders.map((folder) => `${folder}/`)]) {
      const names = path.split("/");
      let folder = this.#root;
      for (const name of names.slice(0, -1)) folder = folder.get(name) ?? folder.set(name, new Map()).get(name);
      if (names.at(-1)) folder.set(names.at(-1), null);
    }
    this.#layOut();
    // The cursor's row has come, or it has gone and leaves the cursor to its neighbour.
    const now = this.#indexOf(this.#cursor);
    if (was < 0 !== now < 0) this.#moveTo(Math.max(was, now));
  }

  setState(state) {
    const moved = state.current !== this.#state.current;
    this.#state = state;
    if (moved && state.current) this.reveal(state.current);
    else this.#draw();
  }

  reveal(path) {
    for (let folder = parentOf(path); folder; folder = parentOf(folder)) this.#toggled.set(folder, true);
    this.#cursor = path;
    this.#layOut();
    if (this.#indexOf(path) >= 0) this.#moveTo(this.#indexOf(path));
  }

  #layOut() {
    const words = this.#filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    this.#rows = words.length ? matches(this.#paths, words) : [...this.#walk(this.#root, "", 0)];
    const nothing = words.length ? "No file matches." : "The workspace has no files yet.";
    const cut = this.#complete ? "" : `Only the first ${this.#paths.length.toLocaleString()} files are listed.`;
    $("#tree-note").textContent = this.#rows.length ? cut : nothing;
    $("#tree-note").hidden = !$("#tree-note").textContent;
    this.#draw();
  }

  *#walk(folder, parent, depth) {
    const entries = [...folder].sort(([a, inA], [b, inB]) => Number(!inA) - Number(!inB) || byName(a, b));
    for (const [at, [name, inside]] of entries.entries()) {
      const path = parent + name;
      const expanded = inside ? (this.#toggled.get(path) ?? this.#paths.length <= OPEN_ALL_UP_TO) : null;
      yield { path, name, depth, expanded, position: at + 1, siblings: entries.length };
      if (expanded) yield* this.#walk(inside, `${path}/`, depth + 1);
    }
  }

  #draw() {
    const list = this.#box.firstElementChild;
    list.style.height = `${this.#rows.length * ROW_HEIGHT}px`;
    const first = Math.max(0, Math.floor(this.#box.scrollTop / ROW_HEIGHT) - ROWS_BEYOND_SIGHT);
    const count = Math.ceil(this.#box.clientHeight / ROW_HEIGHT) + 2 * ROWS_BEYOND_SIGHT;
    fill(
      list,
      this.#rows.slice(first, first + count).map((row, at) => this.#element(row, first + at)),
    );
    this.#box.setAttribute("aria-activedescendant", list.querySelector(".cursor")?.id ?? "");
  }

  #element(row, index) {
    const { current, unsaved, marked } = this.#state;
    const element = el(
      "div.row",
      {
        id: `row-${index}`,
        role: "treeitem",
        title: row.path,
        ariaLevel: row.depth + 1,
        ariaPosInSet: row.position,
        ariaSetSize: row.siblings,
        ariaExpanded: row.expanded,
        ariaSelected: row.path === current,
        // A redraw between the press and the release would swallow a click.
        onmousedown: (event) => {
          if (event.button !== 0) return;
          event.preventDefault();
          this.#box.focus();
          this.#choose(row);
        },
      },
      el("span.name", {}, row.name),
      row.folder && el("span.folder", {}, row.folder),
      marked.has(row.path) && el("span.dot.agent", { role: "img", ariaLabel: "changed by the agent" }),
      unsaved.has(row.path) && el("span.dot", { role: "img", ariaLabel: "unsaved" }),
    );
    if (row.expanded === null) element.dataset.type = row.name.split(".").at(-1).toLowerCase();
    element.classList.toggle("cursor", row.path === this.#cursor);
    element.style.top = `${index * ROW_HEIGHT}px`;
    element.style.setProperty("--depth", row.depth);
    return element;
  }

  #choose(row) {
    this.#cursor = row.path;
    if (row.expanded === null) {
      this.#filter.value = "";
      this.#openFile(row.path);
    } else {
      this.#toggled.set(row.path, !row.expanded);
    }
    this.#layOut();
  }

  #indexOf(path) {
    return this.#rows.findIndex((row) => row.path === path);
  }

  #moveTo(wanted) {
    const index = Math.max(0, Math.min(wanted, this.#rows.length - 1));
    const top = index * ROW_HEIGHT;
    this.#cursor = this.#rows[index]?.path;
    this.#box.scrollTop = Math.min(top, Math.max(this.#box.scrollTop, top + ROW_HEIGHT - this.#box.clientHeight));
    this.#draw();
  }

  #onKey(event) {
    const at = this.#indexOf(this.#cursor);
    const row = this.#rows[at];
    const page = Math.floor(this.#box.clientHeight / ROW_HEIGHT);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
    if (event.key in steps) this.#moveTo(at + steps[event.key]);
    else if (!row) return;
    else if (event.key === "Enter" || event.key === " ") this.#choose(row);
    else if (event.key === "ArrowRight") row.expanded === false ? this.#choose(row) : this.#moveTo(at + 1);
    else if (event.key === "ArrowLeft" && row.expanded) this.#choose(row);
    else if (event.key === "ArrowLeft" && row.depth) this.#moveTo(this.#indexOf(parentOf(row.path)));
    else return;
    event.preventDefault();
  }
}

function parentOf(path) {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}

/** Files whose own name holds the last word come first, and the shortest of those. */
function matches(paths, words) {
  const found = paths.filter((path) => words.every((word) => path.toLowerCase().includes(word)));
  const rank = (path) => (baseName(path).toLowerCase().includes(words.at(-1)) ? path.length : 1e4 + path.length);
  return found
    .sort((a, b) => rank(a) - rank(b))
    .map((path, at) => ({
      path,
      name: baseName(path),
      folder: parentOf(path),
      depth: 0,
      expanded: null,
      position: at + 1,
      siblings: found.length,
    }));
}
