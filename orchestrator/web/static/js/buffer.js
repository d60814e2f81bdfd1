// One open file: what the disk held when it was last read, what the editor holds now, and the base of that edit.

import * as cm from "../vendor/codemirror.js";
import { editing } from "./codemirror-setup.js";
import { clashesOf, merge, settle, unknownBase } from "./merge.js";

export class Buffer {
  id = crypto.randomUUID();
  /** Null until the file has been text. */
  view = null;
  #saved = cm.Text.empty;
  /** Null unless there is a clash, since the base is otherwise the text on disk. */
  #base = null;
  #compared = { doc: null, base: null, clashes: [] };
  #onUpdate;

  constructor(path, disk, onUpdate) {
    this.path = path;
    this.#onUpdate = onUpdate;
    this.load(disk);
  }

  get text() {
    return this.view?.state.doc.toString() ?? "";
  }

  get edit() {
    return { path: this.path, text: this.text, base: this.#base ?? this.#onDisk };
  }

  get #onDisk() {
    return this.disk.text ?? "";
  }

  get dirty() {
    return this.view !== null && !this.view.state.doc.eq(this.#saved);
  }

  get editable() {
    return this.disk.kind === "text" || this.dirty;
  }

  /** Each has the `line` where it begins, and the lines of both sides. */
  get clashes() {
    if (this.#base === null || !this.view) return [];
    const { doc } = this.view.state;
    if (this.#compared.doc !== doc || this.#compared.base !== this.#base)
      this.#compared = { doc, base: this.#base, clashes: clashesOf(this.edit, this.#onDisk) };
    return this.#compared.clashes;
  }

  /** Take `disk` as what the edit now stands on, leaving the editor as it is. */
  rebase(disk) {
    this.disk = disk;
    this.#saved = cm.Text.of(this.#onDisk.split("\n"));
    this.#base = null;
    this.#compared.doc = null;
  }

  load(disk) {
    this.rebase(disk);
    if (this.view || disk.kind === "text") this.#write(this.#onDisk, true);
  }

  /** Take in another writer's edit. Undo passes over it, or the next save would remove their work. */
  mergeWith(disk) {
    // Many programs empty a file before they write it, and that moment must not be taken for their edit.
    const merged = disk.text ? merge(this.edit, disk.text) : this.edit;
    this.rebase(disk);
    this.#hold(merged, false);
  }

  /** Put an earlier edit in the place of what the editor holds, with what the disk has gained since. */
  takeUp({ text, base }) {
    if (this.disk.kind !== "text") return this.#hold({ text, base: "" }, true);
    this.#hold(merge({ text, base: base ?? unknownBase(text, this.#onDisk) }, this.#onDisk), true);
  }

  /** Settle the first clash, and show the next. */
  keep(side) {
    if (this.clashes.length) this.#hold(settle(this.edit, this.#onDisk, side), true);
    this.showClash();
  }

  showClash() {
    const [first] = this.clashes;
    if (first) this.view.dispatch({ effects: cm.EditorView.scrollIntoView(this.#offset(first.line), { y: "center" }) });
  }

  #hold({ base, text }, canBeUndone) {
    this.#base = base === this.#onDisk ? null : base;
    this.#write(text, canBeUndone);
    this.#edited();
  }

  #edited() {
    if (!this.clashes.length) this.#base = null;
    this.#onUpdate(true);
  }

  /** By the smallest changes, so that the cursor and the scroll stay where they were. */
  #write(text, canBeUndone) {
    if (this.view) {
      const found = cm.diff(this.text, text, { scanLimit: 500, timeout: 200 });
      const changes = found.map(({ fromA, toA, fromB, toB }) => ({
        from: fromA,
        to: toA,
        insert: text.slice(fromB, toB),
      }));
      const annotations = canBeUndone ? cm.isolateHistory.of("full") : cm.Transaction.addToHistory.of(false);
      this.view.dispatch({ changes, annotations });
      return;
    }
    const listener = cm.EditorView.updateListener.of((update) => {
      if (update.docChanged) this.#edited();
      else if (update.selectionSet) this.#onUpdate(false);
    });
    this.view = new cm.EditorView({
      doc: text,
      extensions: [editing(this.path, text, () => this.clashes), listener],
    });
  }

  goTo(line, column) {
    const anchor = this.#offset(line, column);
    this.view.dispatch({ selection: { anchor }, effects: cm.EditorView.scrollIntoView(anchor, { y: "center" }) });
  }

  /** Places are those of the saved file, so an edited one keeps the marks that have moved along with its text. */
  underline(problems) {
    if (!this.view || this.dirty) return;
    const diagnostics = problems.map(({ line, column, level, message }) => {
      const from = this.#offset(line, column);
      const to = this.view.state.doc.lineAt(from).to;
      return { from, to, message, severity: level === "note" ? "info" : level };
    });
    this.view.dispatch(cm.setDiagnostics(this.view.state, diagnostics));
  }

  #offset(number, column) {
    const { doc } = this.view.state;
    const line = doc.line(Math.max(1, Math.min(number, doc.lines)));
    return Math.min(line.from + (column ? column - 1 : Math.max(line.text.search(/\S/), 0)), line.to);
  }
}
