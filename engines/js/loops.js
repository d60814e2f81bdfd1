// Counts the rounds of work that the extension causes for itself. A round starts when an observer or a listener is
// called, and lasts through the timers and calls that follow from it. engines/loops.py judges the counts.
// biome-ignore lint/correctness/noUnusedVariables: activity.js calls it.
function watchLoops(scope, hasOwnGlobals, replace) {
  const [MUTATIONS, EVENTS] = ["mutations", "events"];
  // A longer timer, or a longer chain of timers, is a poll or a clock. The shorter ones debounce.
  const LONGEST_DELAY_MS = { [MUTATIONS]: 5000, [EVENTS]: 999 };
  const MOST_TIMERS = 8;
  // A round that causes more events than this is a job of its own.
  const MOST_EVENTS = 5;
  const MICROTASKS_IN_A_TASK = 40;
  const MOST_RECORDS = 50;
  const CAUSES_AN_EVENT = /storage\.\w+\.(set|remove|clear)$|\.sendMessage$/;
  const OURS = /orchestrator-prelude|-stand-ins/;
  const sourceOf = Function.prototype.call.bind(Function.prototype.toString);
  const resolved = Promise.resolve();
  const counts = new Map();
  let otherEvents = 0;
  // What the running code follows from: a round, with the number of timers since then and the sum of their delays.
  let cause = null;
  let turns = 0;
  // The observers that hear of one change are called in a row.
  let batch = null;

  function enter(entered) {
    const turn = ++turns;
    cause = entered;
    const leave = (hops) => {
      if (turn !== turns) return;
      if (hops) resolved.then(() => leave(hops - 1));
      else cause = null;
    };
    leave(MICROTASKS_IN_A_TASK);
  }

  const begin = (round) => enter({ round, timers: 0, delay: 0 });
  const carried = (kept) => ({ what: kept.round.what, resume: () => enter(kept) });
  const placeIn = (stack) => stack.match(/[a-z]+-extension:\/\/.+?:\d+:\d+/g)?.find((one) => !OURS.test(one)) ?? "";

  function count(what, place, rounds, delay) {
    if (counts.size < 100 || counts.has(what + place)) counts.set(what + place, { what, place, rounds, delay });
  }

  // Work that reaches new nodes in each round, or only removes some, will come to an end.
  function repeatsEarlierWork(records, touched) {
    for (const { type, target, addedNodes } of records.slice(0, MOST_RECORDS)) {
      if (type === "childList" && !addedNodes.length) continue;
      batch.repeats ||= (touched.get(target) ?? batch) !== batch;
      for (const node of [target, addedNodes[0]]) if (node && !touched.has(node)) touched.set(node, batch);
    }
    return batch.repeats;
  }

  function hearMutations(place, records) {
    if (!batch) {
      batch = { cause, repeats: false };
      resolved.then(() => {
        batch = null;
      });
    }
    const from = batch.cause;
    if (from?.round.what !== MUTATIONS || from.isPoll) return begin({ what: MUTATIONS, place, rounds: 0, delay: 0 });
    from.round.touched ??= new WeakMap();
    const { touched } = from.round;
    const rounds = from.round.rounds + Number(repeatsEarlierWork(records, touched));
    const delay = from.round.delay + from.delay;
    count(MUTATIONS, from.round.place, rounds, delay);
    begin({ what: MUTATIONS, place, rounds, delay, touched });
  }

  if (hasOwnGlobals && scope.MutationObserver) {
    const watched = new Proxy(scope.MutationObserver, {
      construct(Observer, [callback, ...rest], newTarget) {
        const place = placeIn(String(new Error().stack));
        function heard(records, observer) {
          hearMutations(place, records);
          return callback.call(this, records, observer);
        }
        const args = [typeof callback === "function" ? heard : callback, ...rest];
        return Reflect.construct(Observer, args, newTarget === watched ? Observer : newTarget);
      },
    });
    replace(scope, "MutationObserver", watched);
  }

  return {
    // For work that ends in a later task. Null outside a round.
    carry: () => cause && carried(cause),

    carryOverTimer(callback, delay) {
      if (!cause) return null;
      const { round, timers } = cause;
      const isKept = timers < MOST_TIMERS && delay <= LONGEST_DELAY_MS[round.what];
      const kept = { round, callback, timers: timers + 1, delay: cause.delay + delay };
      // A timer that sets itself again would tick whatever it changes.
      if (cause.callback && sourceOf(cause.callback) === sourceOf(callback)) cause = { ...cause, isPoll: true };
      return isKept ? carried(kept) : null;
    },

    // A listener of `storage.onChanged` or `runtime.onMessage` is about to be called.
    hearEvent: () => hasOwnGlobals && begin({ what: EVENTS, events: 0 }),

    noteCall(name, stack) {
      if (!hasOwnGlobals || !CAUSES_AN_EVENT.test(name)) return;
      if (cause?.round.what !== EVENTS || cause.isPoll || ++cause.round.events > MOST_EVENTS) otherEvents++;
      else if (cause.round.events === 1) {
        const place = placeIn(stack);
        const { rounds = 0, delay = 0 } = counts.get(EVENTS + place) ?? {};
        count(EVENTS, place, rounds + 1, delay + cause.delay);
      }
    },

    state: () => ({ loops: [...counts.values()], otherEvents }),
  };
}
