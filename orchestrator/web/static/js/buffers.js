// The open files. Another writer's edit is merged into an unsaved one, which is set aside if its file is no more.

import { Buffer } from "./buffer.js";
import { call, Refusal } from "./server.js";

const STORE_AFTER_MS = 250;

const isWithin = (path, folder) => `${path}/`.startsWith(`${folder}/`);

export class Buffers extends EventTarget {
  open = new Map();
  current = null;
  /** Edits that are in no editor, newest first. */
  setAside = [];
  /** The last of those that was discarded, until that is undone. */
  discarded = null;
  saving = false;
  #drafts;
  #queue = Promise.resolve();
  #storing;

  get unsaved() {
    return [...this.open.values()].filter((buffer) => buffer.dirty);
  }

  /** Take up whatever an earlier page left unsaved. */
  resume(drafts) {
    this.#drafts = drafts;
    return this.#inTurn(async () => {
      for (const draft of drafts.all()) {
        if (draft.setAside) {
          this.setAside.push(draft);
          continue;
        }
        const buffer = await this.#buffer(draft.path);
        this.current ??= buffer;
        drafts.remove(draft.id);
        const isFree = !buffer.dirty && (buffer.disk.kind === "text" || buffer.disk.version === draft.version);
        if (isFree) buffer.takeUp(draft);
        else if (buffer.text !== draft.text) this.#setAside(draft, buffer.dirty ? "replaced" : "written over");
        this.store();
      }
    });
  }

  show(path) {
    return this.#inTurn(() => this.#show(path));
  }

  /** The only way that a file comes into view, so the text on show is never older than the disk's. */
  async #show(path) {
    try {
      this.current = await this.#buffer(path);
    } catch (error) {
      // What is open can be worked on without the preview.
      if (!this.open.has(path)) throw error;
      this.current = this.open.get(path);
    }
  }

  close(buffer) {
    return this.#inTurn(() => this.#close([buffer]));
  }

  /** The open files follow, and so does every unsaved edit. Returns the new path. */
  move(path, to) {
    return this.#inTurn(async () => {
      const moved = (await call("move", { path, to })).path;
      const renamed = (old) => moved + old.slice(path.length);
      for (const edit of [...this.setAside, this.discarded]) {
        if (!edit || !isWithin(edit.path, path)) continue;
        edit.path = renamed(edit.path);
        if (edit !== this.discarded) this.#drafts.put(edit);
      }
      for (const buffer of this.#within(path)) {
        const next = await this.#buffer(renamed(buffer.path));
        if (buffer.dirty) this.#takeUp(next, buffer.edit);
        if (this.current === buffer) this.current = next;
        this.#drop(buffer);
      }
      return moved;
    });
  }

  delete(path, forGood) {
    return this.#inTurn(async () => {
      await call("delete", { path, for_good: forGood });
      await this.#close(this.#within(path));
    });
  }

  #within(path) {
    return [...this.open.values()].filter((buffer) => isWithin(buffer.path, path));
  }

  /** An unsaved edit is set aside, not dropped. */
  async #close(closing) {
    const next = [...this.open.values()].findLast((buffer) => !closing.includes(buffer));
    if (closing.includes(this.current)) {
      if (next) await this.#show(next.path);
      else this.current = null;
    }
    for (const buffer of closing.filter((one) => this.open.get(one.path) === one)) {
      if (buffer.dirty) this.#setAside(buffer.edit, "closed");
      this.#drop(buffer);
    }
  }

  #drop(buffer) {
    this.#drafts.remove(buffer.id);
    this.open.delete(buffer.path);
    buffer.view?.destroy();
  }

  /** An editor holds one edit, so another that is there is set aside. */
  #takeUp(buffer, edit) {
    if (buffer.dirty && buffer.text !== edit.text) this.#setAside(buffer.edit, "replaced");
    buffer.takeUp(edit);
  }

  /** Any other open file is read when it is next shown. */
  catchUp() {
    return this.#inTurn(async () => {
      for (const buffer of new Set([this.current, ...this.unsaved])) if (buffer) await this.#buffer(buffer.path);
    });
  }

  save() {
    return this.#inTurn(async () => {
      this.saving = true;
      this.#announce();
      const first = await this.#saveOnce();
      // A write that crossed the save has been merged in since.
      const { notices } = first.wasCrossed ? await this.#saveOnce() : first;
      for (const { path, clashes } of this.unsaved)
        if (clashes.length) notices.push(`${path} was not saved: choose what to keep where the two edits overlap.`);
      if (notices.length) throw new Refusal(notices.join(" "));
    });
  }

  async #saveOnce() {
    const ready = this.unsaved.filter((buffer) => !buffer.clashes.length);
    const files = ready.map(({ path, text, disk }) => ({ path, text, version: disk.version }));
    const { outcomes = [], notices = [] } = files.length ? await call("save", { files }) : {};
    for (const { path, saved, code, message } of outcomes) {
      if (saved) this.open.get(path).rebase(saved);
      else notices.push(message);
      if (code === "clash") await this.#buffer(path);
    }
    return { notices, wasCrossed: outcomes.some(({ path, code }) => code === "clash" && this.open.get(path).dirty) };
  }

  recover(edit) {
    return this.#inTurn(async () => {
      const buffer = await this.#buffer(edit.path);
      if (!["text", "missing"].includes(buffer.disk.kind)) {
        throw new Refusal(`${edit.path} is no longer text. Download your edit instead.`);
      }
      this.#takeUp(buffer, edit);
      this.current = buffer;
      this.store();
      this.#forget(edit);
    });
  }

  discard(edit) {
    this.#forget(edit);
    this.discarded = edit;
    this.#announce();
  }

  undoDiscard() {
    this.#setAside(this.discarded, this.discarded.setAside);
    this.discarded = null;
    this.#announce();
  }

  #forget(edit) {
    this.setAside = this.setAside.filter((other) => other !== edit);
    this.#drafts.remove(edit.id);
  }

  /** Returns whether all unsaved text would outlive the page. */
  store() {
    clearTimeout(this.#storing);
    for (const buffer of this.open.values()) {
      const { id, disk } = buffer;
      if (buffer.dirty) this.#drafts.put({ id, ...buffer.edit, version: disk.version, time: Date.now() });
      else this.#drafts.remove(id);
    }
    return this.#drafts?.safe ?? true;
  }

  async #buffer(path) {
    const disk = await call("read", { path }).catch((error) => {
      if (error.code !== "not-allowed") throw error;
      return { kind: "other", version: error.code, about: error.message };
    });
    const buffer = this.open.get(path);
    if (!buffer) {
      this.open.set(path, new Buffer(path, disk, (edited) => this.#updated(edited)));
    } else if (disk.version !== buffer.disk.version) {
      if (disk.kind === "text" && buffer.dirty) {
        buffer.mergeWith(disk);
      } else {
        if (buffer.dirty) this.#setAside(buffer.edit);
        buffer.load(disk);
      }
    }
    return this.open.get(path);
  }

  #setAside({ path, text, base }, why = "written over") {
    if (this.setAside.some((edit) => edit.path === path && edit.text === text)) return;
    const edit = { id: crypto.randomUUID(), path, text, base, time: Date.now(), setAside: why };
    this.setAside.unshift(edit);
    this.#drafts.put(edit);
  }

  #updated(edited) {
    if (edited) {
      clearTimeout(this.#storing);
      this.#storing = setTimeout(() => this.store(), STORE_AFTER_MS);
    }
    this.dispatchEvent(new Event(edited ? "change" : "cursor"));
  }

  /** One at a time, or a read that crossed our own save would look like a clash. */
  async #inTurn(work) {
    const done = this.#queue.then(work).finally(() => {
      this.saving = false;
      this.store();
      this.#announce();
    });
    this.#queue = done.catch(() => {});
    // A promise of its own, which the line above has not marked as handled.
    return await done;
  }

  #announce() {
    this.dispatchEvent(new Event("change"));
  }
}
