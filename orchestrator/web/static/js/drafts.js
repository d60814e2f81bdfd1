// Unsaved text, kept in the browser so that it outlives the page and the preview.

const FORMAT = 2;
// Format 1 kept a clash in the text, as both sides between markers. This finds the innermost.
const SIDE = "((?:(?!<{7} your edit\\n|={7}\\n|>{7} on disk).*\\n)*)";
const MARKED_CLASH = new RegExp(`^<{7} your edit\\n${SIDE}={7}\\n${SIDE}>{7} on disk$(\\n?)`, "gm");

/** The user's side is kept. With no base, it clashes with the disk again. */
function fromFormat1(draft) {
  const text = draft.text.replace(MARKED_CLASH, (_, mine, _theirs, ending) => (ending ? mine : mine.slice(0, -1)));
  return text === draft.text ? draft : fromFormat1({ ...draft, text, base: undefined });
}

export class Drafts {
  #prefix;
  #oldPrefix;
  #unstored = new Set();

  constructor(workspace) {
    [this.#oldPrefix, this.#prefix] = [1, FORMAT].map((format) => `draft\n${format}\n${workspace}\n`);
  }

  /** False when the browser has no room for some draft, or allows no storage. */
  get safe() {
    return this.#unstored.size === 0;
  }

  /** Newest first. Each is {id, path, text, base, time}, with `base`'s `version` or else `setAside`. `base` may be absent. */
  all() {
    try {
      const under = (prefix) =>
        Object.entries(localStorage).flatMap(([key, value]) => (key.startsWith(prefix) ? JSON.parse(value) : []));
      return [...under(this.#prefix), ...under(this.#oldPrefix).map(fromFormat1)].sort((a, b) => b.time - a.time);
    } catch {
      return [];
    }
  }

  put(draft) {
    try {
      localStorage.setItem(this.#prefix + draft.id, JSON.stringify(draft));
      localStorage.removeItem(this.#oldPrefix + draft.id);
      this.#unstored.delete(draft.id);
    } catch {
      this.#unstored.add(draft.id);
    }
  }

  remove(id) {
    this.#unstored.delete(id);
    try {
      for (const prefix of [this.#prefix, this.#oldPrefix]) localStorage.removeItem(prefix + id);
    } catch {
      // Where storage is not allowed, nothing was put there.
    }
  }
}
