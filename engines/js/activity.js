// Runs in each of the extension's realms ahead of its code, and counts the work that has begun and not yet ended.
// timers.js and web-work.js, which say what counts as work, are joined to this file.
// biome-ignore lint/correctness/noUnusedVariables: each engine appends its own call.
function watchActivity() {
  const key = Symbol.for("orchestrator.activity");
  if (Object.hasOwn(globalThis, key)) return null;

  // In a Firefox content script `window` is not the global object, yet it holds the web APIs.
  const scope = /** @type {Untyped} */ (globalThis.window ?? globalThis);
  const { MessageChannel, JSON, Promise } = globalThis;
  const post = scope.MessagePort?.prototype.postMessage;
  const waits = new Set();
  const sources = [];
  let changes = 0;
  let ids = 0;
  let usedRandomness = false;

  const activity = {
    scope,
    // The engine may set this to a call that the browser answers after the events that it has already sent.
    roundTrip: async () => {},
    nextId: () => ++ids,
    changed: () => void changes++,
    // `list` gives further waits whenever the state is asked for.
    addSource: (list) => sources.push(list),

    begin(what) {
      const wait = { what, id: ++ids };
      waits.add(wait);
      changes++;
      return () => {
        if (waits.delete(wait)) changes++;
      };
    },

    intercept(owner, name, apply) {
      if (typeof owner?.[name] === "function") owner[name] = new Proxy(owner[name], { apply });
    },
  };
  // biome-ignore-start lint/correctness/noUndeclaredVariables: the files are joined.
  watchTimers(activity);
  watchWebWork(activity);
  // biome-ignore-end lint/correctness/noUndeclaredVariables: the files are joined.

  for (const [owner, name] of [
    [Math, "random"],
    [scope.Crypto?.prototype, "getRandomValues"],
  ]) {
    const original = owner?.[name];
    activity.intercept(owner, name, (call, self, args) => {
      usedRandomness = true;
      // Once is enough to know, and these may be called millions of times.
      if (owner[name]?.name === name) owner[name] = original;
      return Reflect.apply(call, self, args);
    });
  }

  // Unlike a timer, a message is not delayed in a hidden page.
  const queuedTasks = () =>
    new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve(port1.close());
      post.call(port2, 0);
    });

  function state() {
    const rows = [...waits, ...sources.flatMap((list) => list())];
    rows.sort((a, b) => (a.due_in ?? 0) - (b.due_in ?? 0) || b.id - a.id);
    const [repeating, single] = [true, false].map((wanted) => rows.filter((row) => "age" in row === wanted));
    repeating.sort((a, b) => a.age - b.age);
    return JSON.stringify({ changes, usedRandomness, waits: [...single.slice(0, 50), ...repeating.slice(0, 20)] });
  }

  let isQueueEmpty = false;
  Object.defineProperty(globalThis, key, {
    value: {
      state,
      async stateAfterQueuedWork() {
        await activity.roundTrip();
        await queuedTasks();
        return state();
      },
      // For a caller that cannot await: null until the tasks that were queued at its last call have run.
      stateIfQueueEmptied() {
        const answer = isQueueEmpty ? state() : null;
        isQueueEmpty = false;
        queuedTasks().then(() => {
          isQueueEmpty = true;
        });
        return answer;
      },
    },
  });
  return activity;
}
