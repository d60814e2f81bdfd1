// Unsaved text, kept in the browser so that it outlives the page and the preview.

const FORMAT = 1;

export class Drafts {
  #prefix;
  #unstored = new Set();

  constructor(workspace) {
    this.#prefix = `draft\n${FORMAT}\n${workspace}\n`;
  }

  /** False when the browser has no room for some draft, or allows no storage. */
  get safe() {
    return this.#unstored.size === 0;
  }

  /** Newest first. Each is {id, path, text, base, time}, with `base`'s `version` or else `setAside`. `base` may be absent. */
  all() {
    try {
      const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix));
      return keys.map((key) => JSON.parse(localStorage.getItem(key))).sort((a, b) => b.time - a.time);
    } catch {
      return [];
    }
  }

  put(draft) {
    try {
      localStorage.setItem(this.#prefix + draft.id, JSON.stringify(draft));
      this.#unstored.delete(draft.id);
    } catch {
      this.#unstored.add(draft.id);
    }
  }

  remove(id) {
    this.#unstored.delete(id);
    try {
      localStorage.removeItem(this.#prefix + id);
    } catch {
      // Where storage is not allowed, nothing was put there.
    }
  }
}
