// A plain script, since a worker's debugger loads no module.
// Gives the script's functions that have run since the last call. Only one inside a function that has run can run.
// biome-ignore lint/correctness/noUnusedVariables: coverage.js and in-worker.js load this file.
function ranSince(entry) {
  const endOf = (script) => script.sourceStart + script.sourceLength;
  const unseen = entry.waiting ?? entry.whole.getChildScripts();
  entry.firstEnd ??= unseen.length ? endOf(unseen[0]) : 0;
  entry.waiting = [];
  const spans = [];
  for (const script of unseen) {
    if (script.getOffsetsCoverage()?.some(({ count }) => count)) {
      spans.push([script.sourceStart, endOf(script)]);
      unseen.push(...script.getChildScripts());
    } else entry.waiting.push(script);
  }
  const { url, firstEnd, whole, realm } = entry;
  return spans.length ? [{ url, spans, firstEnd, length: endOf(whole), files: realm?.mainWorldFiles ?? [] }] : [];
}
