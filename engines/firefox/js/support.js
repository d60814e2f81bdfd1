// What the parent's and the children's modules share.
export const { setTimeout, clearTimeout } = ChromeUtils.importESModule("resource://gre/modules/Timer.sys.mjs");

export const gecko = (name) => ChromeUtils.importESModule(`resource://gre/modules/${name}.sys.mjs`);

// Where the adapter puts its stand-ins.
export const isStandIn = (url) => /^moz-extension:\/\/[^/]+\/firefox-stand-ins(-\d+)?\//.test(url);

// The codes are those of engines/errors.py.
export class Refusal extends Error {
  constructor(code, message = "") {
    super(message);
    this.code = code;
  }
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// The latest events of each type, with a count of those that made room for them.
export class EventQueue {
  static KEPT = 1000;
  // As PROBLEMS_KEPT in engines/events.py.
  static ERRORS_KEPT = 10_000;
  #queues = new Map();
  #overflow = {};
  #errors = new Set();
  #order = 0;

  push(event) {
    if (event.type === "overflow") {
      for (const type of ["log", "error"]) this.#drop(type, event[type] ?? 0);
      return;
    }
    if (event.type === "error") {
      const key = JSON.stringify({ ...event, time: 0 });
      if (this.#errors.has(key)) return;
      if (this.#errors.size < EventQueue.ERRORS_KEPT) this.#errors.add(key);
    }
    // A flood of ordinary rows must not push out a `console.error`, nor a flood of warnings an error.
    const kind = `${event.type} ${event.view === "host"} ${event.level === "error"} ${event.warning}`;
    if (!this.#queues.has(kind)) this.#queues.set(kind, []);
    const queue = this.#queues.get(kind);
    const kept = ["error", "handled"].includes(event.type) && !event.warning ? EventQueue.ERRORS_KEPT : EventQueue.KEPT;
    if (queue.push([this.#order++, event]) > kept) {
      queue.shift();
      if (!event.warning && event.view !== "host") this.#drop(event.type, 1);
    }
  }

  #drop(type, count) {
    if (count) this.#overflow[type] = (this.#overflow[type] ?? 0) + count;
  }

  drain() {
    const events = [...this.#queues.values()]
      .flat()
      .sort((a, b) => a[0] - b[0])
      .map(([, event]) => event);
    if (Object.keys(this.#overflow).length) events.push({ ...this.#overflow, type: "overflow" });
    this.#queues.clear();
    this.#errors.clear();
    this.#overflow = {};
    return events;
  }
}

// ESR 140 has this clock on `Cu` alone.
ChromeUtils.now ??= () => Cu.now();
