// The open files, and the rule for a clash: the editor takes what is on disk, and the unsaved edit is set aside.

import { Buffer } from "./buffer.js";
import { call, Refusal } from "./server.js";

const STORE_AFTER_MS = 250;

export class Buffers extends EventTarget {
  open = new Map();
  current = null;
  /** Edits that were written over, newest first. */
  setAside = [];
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
        if (buffer.disk.version === draft.version && !buffer.dirty) buffer.write(draft.text);
        else if (buffer.text !== draft.text) this.#setAside(draft.path, draft.text);
        this.store();
      }
    });
  }

  show(path) {
    return this.#inTurn(async () => {
      try {
        this.current = await this.#buffer(path);
      } catch (error) {
        // What is open can be worked on without the preview.
        if (!this.open.has(path)) throw error;
        this.current = this.open.get(path);
      }
    });
  }

  /** An unsaved edit is set aside, not dropped. */
  close(buffer) {
    return this.#inTurn(async () => {
      if (buffer.dirty) this.#setAside(buffer.path, buffer.text, "closed");
      this.#drafts.remove(buffer.id);
      this.open.delete(buffer.path);
      buffer.view?.destroy();
      if (this.current === buffer) this.current = [...this.open.values()].at(-1) ?? null;
    });
  }

  /** Any other open file is read when it is next shown. */
  catchUp() {
    return this.#inTurn(async () => {
      for (const buffer of new Set([this.current, ...this.unsaved])) if (buffer) await this.#buffer(buffer.path);
    });
  }

  save() {
    return this.#inTurn(async () => {
      const files = this.unsaved.map(({ path, text, disk }) => ({ path, text, version: disk.version }));
      if (!files.length) return;
      this.saving = true;
      this.#announce();
      const { outcomes, notices } = await call("save", { files });
      for (const { path, saved, code, message } of outcomes) {
        if (saved) this.open.get(path).rebase(saved);
        else notices.push(message);
        if (code === "clash") await this.#buffer(path);
      }
      if (notices.length) throw new Refusal(notices.join(" "));
    });
  }

  recover(edit) {
    return this.#inTurn(async () => {
      const buffer = await this.#buffer(edit.path);
      if (!["text", "missing"].includes(buffer.disk.kind)) {
        throw new Refusal(`${edit.path} is no longer text. Download your edit instead.`);
      }
      if (buffer.dirty) this.#setAside(buffer.path, buffer.text, "replaced");
      buffer.write(edit.text);
      buffer.offerChoices();
      this.current = buffer;
      this.store();
      this.discard(edit);
    });
  }

  discard(edit) {
    this.setAside = this.setAside.filter((other) => other !== edit);
    this.#drafts.remove(edit.id);
    this.#announce();
  }

  /** Returns whether all unsaved text would outlive the page. */
  store() {
    clearTimeout(this.#storing);
    for (const buffer of this.open.values()) {
      const { id, path, disk } = buffer;
      if (buffer.dirty) this.#drafts.put({ id, path, text: buffer.text, version: disk.version, time: Date.now() });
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
      if (disk.kind === "text" && disk.text === buffer.disk.text) {
        buffer.rebase(disk);
      } else {
        if (buffer.dirty && buffer.text !== disk.text) this.#setAside(path, buffer.text);
        buffer.load(disk);
      }
    }
    return this.open.get(path);
  }

  #setAside(path, text, why = "written over") {
    if (this.setAside.some((edit) => edit.path === path && edit.text === text)) return;
    const edit = { id: crypto.randomUUID(), path, text, time: Date.now(), setAside: why };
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
    await done;
  }

  #announce() {
    this.dispatchEvent(new Event("change"));
  }
}
