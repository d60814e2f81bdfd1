// Keeps back the answers to reads of storage. A preference reaches every process, and those that start later.
const IS_HELD = "orchestrator.holdReads";

export const holdReads = (isHeld) => Services.prefs.setBoolPref(IS_HELD, isHeld);

export function unlessHeld(answer) {
  if (!Services.prefs.getBoolPref(IS_HELD, false)) return answer;
  const released = new Promise((resolve) => {
    Services.prefs.addObserver(IS_HELD, function onChange() {
      Services.prefs.removeObserver(IS_HELD, onChange);
      resolve(null);
    });
  });
  return answer.then((items) => released.then(() => items));
}
