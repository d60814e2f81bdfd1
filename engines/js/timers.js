// Timers, animation frames and idle callbacks. One that repeats has an `age`, so that it is followed only while young.
// biome-ignore lint/correctness/noUnusedVariables: activity.js calls it.
function watchTimers({ scope, clock, loops, intercept, nextId, changed, addSource, onMove, inNewTask }) {
  const FRAME = "requestAnimationFrame";
  const FRAME_MS = 1000 / 60;
  const SHORTEST_MS = 4;
  // A busy machine delays ticks, so age counts the time that they asked for. The clock bounds a throttled timer.
  const MOST_SLOWDOWN = 4;
  // How far a chain of `await`s may lead from one tick to the call that asks for the next.
  const MICROTASKS_IN_A_TICK = 12;
  const { now } = clock;
  const { setTimeout, setInterval, clearTimeout } = scope;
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
    timer.carried?.resume();
    return timer.callback.apply(self, args);
  }

  function watch(what, timers, delayOf) {
    intercept(scope, what, (schedule, _self, [callback, ...rest]) => {
      if (typeof callback !== "function") return schedule.call(scope, callback, ...rest);
      const delay = delayOf(rest[0]);
      const timer = { what, callback, delay, due: now() + delay, series: seriesFor(what, callback, delay) };
      timer.args = rest.slice(1);
      if (what !== "setInterval") timer.carried = loops.carryOverTimer(callback, delay);
      timer.tick = function (...args) {
        timer.isOverdue = false;
        if (what === "setInterval") timer.due = now() + delay;
        else forget(timers, id);
        return runAs(timer, this, what === FRAME ? [clock.fromReal(args[0])] : args);
      };
      const id = schedule.call(scope, timer.tick, ...rest);
      // The extension keeps `id`, and the browser gives a new one whenever the timer is set again.
      timer.realId = id;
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
        const realId = timers.get(Number(id))?.realId ?? id;
        forget(timers, Number(id));
        return stop.call(scope, realId);
      });
    }
  }
  watchKind(["setTimeout", "setInterval"], ["clearTimeout", "clearInterval"], (delay) => Math.max(delay | 0, 0));
  watchKind([FRAME], ["cancelAnimationFrame"], () => FRAME_MS);
  watchKind(["requestIdleCallback"], ["cancelIdleCallback"], () => FRAME_MS);

  function tickEarly(timer) {
    if (!pending.has(timer)) return;
    if (timer.what === "setInterval") timer.realId = setInterval.call(scope, timer.tick, timer.delay, ...timer.args);
    timer.tick.apply(scope, timer.args);
  }

  // Each has a task of its own, so that its promises and its error come as they would from the browser's timer.
  function tickInOrder(timers, at = 0) {
    if (at === timers.length) return;
    inNewTask(() => {
      tickInOrder(timers, at + 1);
      tickEarly(timers[at]);
    });
  }

  onMove((step, moment) => {
    // One that was set after the last poll may guard work that has only just begun, so it keeps its time.
    const moving = [...pending].filter(({ wasReported }) => wasReported);
    for (const timer of pending) if (!timer.wasReported) timer.due += step;
    const byDelay = moving.filter(({ what }) => what.startsWith("set")).sort((a, b) => a.due - b.due);
    for (const timer of byDelay) clearTimeout.call(scope, timer.realId);
    for (const timer of moving) timer.isOverdue = timer.due <= moment;
    return () => {
      for (const timer of byDelay.filter((one) => pending.has(one) && !one.isOverdue)) {
        timer.realId = setTimeout.call(scope, () => tickEarly(timer), Math.ceil(timer.due - moment));
      }
      tickInOrder(byDelay.filter(({ isOverdue }) => isOverdue));
    };
  });

  addSource(() => {
    // A hidden page is given no frames.
    const isDrawn = scope.document?.visibilityState !== "hidden";
    for (const timer of pending) timer.wasReported = true;
    const due = [...pending].filter(({ what }) => isDrawn || what !== FRAME);
    return due.map(({ what, due, delay, isOverdue, carried, series: { id, born, asked, repeats } }) => ({
      what,
      id,
      due_in: (due - now()) / 1000,
      delay: delay / 1000,
      loop: carried?.what,
      // The tick that a move of the clock has brought is waited for, however old its timer is.
      ...(repeats && !isOverdue && { age: Math.max(asked, (now() - born) / MOST_SLOWDOWN) / 1000 }),
    }));
  });
}
