// Every console call crosses the DevTools pipe, which a flood would fill faster than we can empty it.
// Past a rate, only the latest rows are kept, as text, and sent together.
// biome-ignore lint/correctness/noUnusedVariables: the prelude calls it.
function limitConsole(intercept, report, now) {
  const CALLS_A_SECOND = 200;
  const ROWS_HELD = 1000;
  const LONGEST_TEXT = 500;
  const { console, setTimeout } = globalThis;
  let second = 0;
  let calls = 0;
  let held = [];
  let skipped = 0;

  function shown(value) {
    try {
      const text = typeof value === "object" && !(value instanceof Error) ? JSON.stringify(value) : String(value);
      return text.slice(0, LONGEST_TEXT);
    } catch {
      return "[object]";
    }
  }

  function release() {
    report({ skipped, held: held.map(({ args, ...row }) => ({ ...row, text: args.map(shown).join(" ") })) });
    held = [];
    skipped = 0;
  }

  for (const level of ["debug", "log", "info", "warn", "error"]) {
    intercept(console, level, (log, self, args) => {
      const time = now();
      if (time - second > 1000) [second, calls] = [time, 0];
      if (!held.length && ++calls <= CALLS_A_SECOND) return Reflect.apply(log, self, args);
      if (held.push({ time, level, args }) === 1) setTimeout(release, 500);
      // An error is the last thing to make room, since `--strict` must see one.
      if (held.length > ROWS_HELD)
        skipped += held.splice(
          Math.max(
            held.findIndex((row) => row.level !== "error"),
            0,
          ),
          1,
        ).length;
    });
  }
}
