// Timers, animation frames and idle callbacks. One that repeats has an `age`, so that it is followed only while young.
// biome-ignore lint/correctness/noUnusedVariables: activity.js calls it.
function watchTimers({ scope, intercept, nextId, changed, addSource }) {
  const FRAME_MS = 1000 / 60;
  const SHORTEST_MS = 4;
  // A busy machine delays ticks, so age counts the time that they asked for. The clock bounds a throttled timer.
  const MOST_SLOWDOWN = 4;
  // How far a chain of `await`s may lead from one tick to the call that asks for the next.
  const MICROTASKS_IN_A_TICK = 12;
  const now = scope.performance.now.bind(scope.performance);
  const sourceOf = Function.prototype.call.bind(Function.prototype.toString);
  const resolved = Promise.resolve();
  const pending = new Set();
  let running = null;

  // A timer continues the one whose callback set it, if the two have the same delay or the same code.
  function seriesFor(what, callback, delay) {
    const before = running;
    if (before?.what === what && (before.delay === delay || sourceOf(before.callback) === sourceOf(callback))) {
      return Object.assign(before.series, { repeats: true });
    }
    changed();
    return { id: nextId(), born: now(), asked: 0, repeats: what === "setInterval" };
  }

  function runAs(timer, self, args) {
    timer.series.asked += Math.max(timer.delay, SHORTEST_MS);
    running = timer;
    const leave = (hops) => {
      if (hops) resolved.then(() => leave(hops - 1));
      else if (running === timer) running = null;
    };
    leave(MICROTASKS_IN_A_TICK);
    return timer.callback.apply(self, args);
  }

  function watch(what, timers, delayOf) {
    intercept(scope, what, (schedule, _self, [callback, ...rest]) => {
      if (typeof callback !== "function") return schedule.call(scope, callback, ...rest);
      const delay = delayOf(rest[0]);
      const timer = { what, callback, delay, due: now() + delay, series: seriesFor(what, callback, delay) };
      const tick = function (...args) {
        if (what === "setInterval") timer.due = now() + delay;
        else forget(timers, id);
        return runAs(timer, this, args);
      };
      const id = schedule.call(scope, tick, ...rest);
      timers.set(id, timer);
      pending.add(timer);
      return id;
    });
  }

  function forget(timers, id) {
    pending.delete(timers.get(id));
    timers.delete(id);
  }

  function watchKind(starters, stoppers, delayOf) {
    const timers = new Map();
    for (const name of starters) watch(name, timers, delayOf);
    for (const name of stoppers) {
      intercept(scope, name, (stop, _self, [id]) => {
        forget(timers, Number(id));
        return stop.call(scope, id);
      });
    }
  }
  watchKind(["setTimeout", "setInterval"], ["clearTimeout", "clearInterval"], (delay) => Math.max(delay | 0, 0));
  watchKind(["requestAnimationFrame"], ["cancelAnimationFrame"], () => FRAME_MS);
  watchKind(["requestIdleCallback"], ["cancelIdleCallback"], () => FRAME_MS);

  addSource(() => {
    // A hidden page is given no frames.
    const isDrawn = scope.document?.visibilityState !== "hidden";
    const due = [...pending].filter(({ what }) => isDrawn || what !== "requestAnimationFrame");
    return due.map(({ what, due, series: { id, born, asked, repeats } }) => ({
      what,
      id,
      due_in: (due - now()) / 1000,
      ...(repeats && { age: Math.max(asked, (now() - born) / MOST_SLOWDOWN) / 1000 }),
    }));
  });
}
