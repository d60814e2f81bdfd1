// Runs in each of the extension's realms ahead of its code, and counts the work that has begun and not yet ended.
// clock.js, loops.js, blocks.js and failed-requests.js are joined to this file, and so are timers.js and web-work.js,
// which say what counts as work.
// biome-ignore lint/correctness/noUnusedVariables: each engine appends its own call.
function watchActivity() {
  const key = Symbol.for("orchestrator.activity");
  if (Object.hasOwn(globalThis, key)) return null;

  // In a Firefox content script `window` is not the global object, yet it holds the web APIs.
  const scope = /** @type {Untyped} */ (globalThis.window ?? globalThis);
  const { MessageChannel, JSON, Promise, Request, URL } = globalThis;
  const post = scope.MessagePort?.prototype.postMessage;
  const waits = new Set();
  const sources = [];
  const movers = [];
  let afterMove = [];
  let changes = 0;
  let ids = 0;
  let usedRandomness = false;

  // In a Firefox content script, assigning to a function of the web's would make it read-only.
  function replace(owner, name, value) {
    if (scope === globalThis) owner[name] = value;
    else Object.defineProperty(owner, name, { value, writable: true, configurable: true });
  }

  // biome-ignore-start lint/correctness/noUndeclaredVariables: the files are joined.
  const clock = movableClock(scope);
  const loops = watchLoops(scope, clock.isMovable, replace);
  const longestBlock = watchBlocks(scope, clock.realTime);
  // biome-ignore-end lint/correctness/noUndeclaredVariables: the files are joined.

  // Unlike a timer, a message is not delayed in a hidden page.
  function inNewTask(run) {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      run();
    };
    post.call(port2, 0);
  }

  const activity = {
    scope,
    clock,
    loops,
    inNewTask,
    // The engine may set this to a call that the browser answers after the events that it has already sent.
    roundTrip: async () => {},
    nextId: () => ++ids,
    changed: () => void changes++,
    // The id of each Web Worker that has given no sign of life. Chromium tells of one only some time after it is made.
    newWorkers: new Map(),
    // `list` gives further waits whenever the state is asked for.
    addSource: (list) => sources.push(list),
    // `mover(step, moment)` is told of each move of the clock, and gives the function that starts what has come due.
    onMove: (mover) => movers.push(mover),

    begin(what) {
      const carried = loops.carry();
      const wait = { what, id: ++ids, loop: carried?.what };
      waits.add(wait);
      changes++;
      return () => {
        if (!waits.delete(wait)) return;
        changes++;
        carried?.resume();
      };
    },

    intercept(owner, name, apply) {
      if (typeof owner?.[name] === "function") replace(owner, name, new Proxy(owner[name], { apply }));
    },
  };
  // biome-ignore-start lint/correctness/noUndeclaredVariables: the files are joined.
  watchTimers(activity);
  watchWebWork(activity);
  const failedRequests = watchFailedRequests(activity);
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

  // Neither browser reports all of a worker's requests for the extension's own files.
  const filesAsked = new Set();
  function noteFiles(owner, name, pick) {
    activity.intercept(owner, name, (call, self, args) => {
      for (const one of pick(args)) {
        const written = one instanceof Request ? one.url : typeof one === "string" || one instanceof URL ? one : null;
        const url = written ? URL.parse(written, scope.location.href) : null;
        if (url?.protocol.endsWith("-extension:") && filesAsked.size < 1000) filesAsked.add(url.href);
      }
      return Reflect.apply(call, self, args);
    });
  }
  if (!globalThis.window) {
    noteFiles(scope, "fetch", (args) => args.slice(0, 1));
    noteFiles(scope, "importScripts", (args) => args);
    noteFiles(scope.XMLHttpRequest?.prototype, "open", (args) => args.slice(1, 2));
  }

  const queuedTasks = () => new Promise(inNewTask);

  // Nothing runs until the next poll, when every realm has moved. A timer's message would else arrive in the past.
  function moveClock(step, total, dueAt) {
    if (!clock.isMovable) return;
    startWhatIsDue();
    clock.move(step, total);
    // The delays that are left count from the timer that the move was for, so that our own slowness keeps their order.
    // The two clocks round differently, by up to a millisecond each.
    const moment = clock.now() + (dueAt ? dueAt * 1000 - clock.date() : 0) + 2;
    afterMove = movers.map((mover) => mover(step, moment));
  }

  function startWhatIsDue() {
    for (const start of afterMove.splice(0)) start();
  }

  function state() {
    startWhatIsDue();
    const dated = (row) =>
      "due_in" in row && clock.isMovable ? { ...row, due_at: clock.date() / 1000 + row.due_in } : row;
    const rows = [...waits, ...sources.flatMap((list) => list())].map(dated);
    rows.sort((a, b) => (a.due_in ?? 0) - (b.due_in ?? 0) || b.id - a.id);
    const [repeating, single] = [true, false].map((wanted) => rows.filter((row) => "age" in row === wanted));
    repeating.sort((a, b) => a.age - b.age);
    const shown = [...single.slice(0, 50), ...repeating.slice(0, 20)];
    const counts = { changes, longestBlock: longestBlock(), ...loops.state() };
    const newWorkers = [...activity.newWorkers.values()];
    const requests = { filesAsked: [...filesAsked], failedRequests };
    return JSON.stringify({ ...counts, ...requests, usedRandomness, newWorkers, waits: shown });
  }

  let isQueueEmpty = false;
  Object.defineProperty(globalThis, key, {
    value: {
      state,
      moveClock,
      loops,
      catchUp: clock.catchUp,
      async stateAfterQueuedWork(clockOffset = 0) {
        clock.catchUp(clockOffset);
        startWhatIsDue();
        await activity.roundTrip();
        await queuedTasks();
        return state();
      },
      // For a caller that cannot await: null until the tasks that were queued at its last call have run.
      stateIfQueueEmptied() {
        startWhatIsDue();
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
