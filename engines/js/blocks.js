// Returns a function that gives the longest time, in seconds, for which a web page on show could run no task.
// biome-ignore lint/correctness/noUnusedVariables: activity.js calls it.
function watchBlocks(scope, now) {
  const TICK_MS = 250;
  const { document } = scope;
  if (!document || scope.top !== scope || !scope.location.protocol.startsWith("http")) return () => 0;
  let last = now();
  let longest = 0;
  // A hidden page's timers are held back.
  let wasHidden = document.hidden;

  function tick() {
    if (!wasHidden && !document.hidden && now() - last > TICK_MS * 2) longest = Math.max(longest, now() - last);
    [last, wasHidden] = [now(), document.hidden];
    return longest / 1000;
  }
  scope.setInterval(tick, TICK_MS);
  document.addEventListener("visibilitychange", tick);
  return tick;
}
