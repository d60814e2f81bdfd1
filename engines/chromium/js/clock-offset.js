// Reads and removes the globals by which clock.py tells a new realm how far the clock has been moved.
// biome-ignore lint/correctness/noUnusedVariables: the prelude and clock.py call it.
function takeClockOffset() {
  const names = Object.keys(globalThis).filter((name) => /^orchestratorClock\d+$/.test(name));
  for (const name of names) delete globalThis[name];
  return Math.max(0, ...names.map((name) => Number(name.replace(/\D+/, ""))));
}
