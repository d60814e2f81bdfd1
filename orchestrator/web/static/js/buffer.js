// One open file: what the disk held when it was last read, and what the editor holds now.

import * as cm from "../vendor/codemirror.js";
import { editing } from "./codemirror-setup.js";
import { clashesIn, merge } from "./merge.js";

const asText = (text) => cm.Text.of(text.split("\n"));

export class Buffer {
  id = crypto.randomUUID();
  /** Null until the file has been text. */
  view = null;
  #base = cm.Text.empty;
  #onUpdate;

  constructor(path, disk, onUpdate) {
    this.path = path;
    this.#onUpdate = onUpdate;
    this.load(disk);
  }

  get text() {
    return this.view?.state.doc.toString() ?? "";
  }

  get dirty() {
    return this.view !== null && !this.view.state.doc.eq(this.#base);
  }

  get editable() {
    return this.disk.kind === "text" || this.dirty;
  }

  /** Take `disk` as what the edit now stands on, leaving the editor as it is. */
  rebase(disk) {
    this.disk = disk;
    this.#base = asText(disk.text ?? "");
  }

  /** Take in another writer's edit. Undo passes over it, or the next save would remove their work. */
  mergeWith(disk) {
    const merged = merge(this.disk.text ?? "", this.text, disk.text);
    this.rebase(disk);
    this.write(merged, false);
  }

  get clashes() {
    return this.dirty ? clashesIn(this.text) : [];
  }

  /** Settle the first clash, and show the next. */
  keep(side) {
    const [{ from, to, keeping }] = this.clashes;
    this.view.dispatch({ changes: { from, to, insert: keeping[side] }, annotations: cm.isolateHistory.of("full") });
    this.showClash();
  }

  showClash() {
    const [first] = this.clashes;
    if (first) this.view.dispatch({ effects: cm.EditorView.scrollIntoView(first.from, { y: "center" }) });
  }

  load(disk) {
    this.rebase(disk);
    if (this.view || disk.kind === "text") this.write(disk.text ?? "");
  }

  /** By the smallest changes, so that the cursor and the scroll stay where they were. Undo takes it back. */
  write(text, canBeUndone = true) {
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
      if (update.docChanged || update.selectionSet) this.#onUpdate(update.docChanged);
    });
    this.view = new cm.EditorView({
      doc: text,
      extensions: [editing(this.path, text), listener],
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
