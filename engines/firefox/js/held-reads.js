// Keeps back the answers to reads of storage. A preference reaches every process, and those that start later.
import { setTimeout } from "./support.js";

const IS_HELD = "orchestrator.holdReads";
const WAS_STOPPED = "orchestrator.backgroundWasStopped";
// As in engines/chromium/js/first-reads.js.
const LONGEST_HOLD_MS = 250;

export const holdReads = (isHeld) => Services.prefs.setBoolPref(IS_HELD, isHeld);

export function unlessHeld(given, until) {
  const answer = until ? given.then((items) => until.then(() => items)) : given;
  if (!Services.prefs.getBoolPref(IS_HELD, false)) return answer;
  const released = new Promise((resolve) => {
    Services.prefs.addObserver(IS_HELD, function onChange() {
      Services.prefs.removeObserver(IS_HELD, onChange);
      resolve(null);
    });
  });
  return answer.then((items) => released.then(() => items));
}

export const noteBackgroundStopped = (wasStopped) => Services.prefs.setBoolPref(WAS_STOPPED, wasStopped);

const firstReads = new WeakMap();

// The event that wakes a background races the reads that its scripts make as they start. Here the event wins.
// The answers wait only until its next call or write, so that no later answer overtakes them.
// Returns what the answer to this call must wait for, if it is a read.
export function holdOfFirstReads(background, name, isFirstRun) {
  if (!firstReads.has(background)) {
    const started = Services.prefs.getBoolPref(WAS_STOPPED, false) ? Promise.withResolvers() : null;
    firstReads.set(background, started);
    if (started) setTimeout(started.resolve, LONGEST_HOLD_MS);
  }
  const hold = firstReads.get(background);
  if (isFirstRun && !/^storage\.\w+\.(set|remove|clear)$/.test(name)) return hold?.promise;
  hold?.resolve(null);
  firstReads.set(background, null);
}
