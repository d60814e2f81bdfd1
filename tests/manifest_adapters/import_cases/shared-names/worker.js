var kept = "worker";
const taken = "worker";
function greet() { return "worker"; }
const seen = [greet()];
importScripts("one.js");
seen.push(greet(), kept, callsHelper());
importScripts("two.js");
seen.push(callsHelper(), lazy(), lazy(), Exported === self.Exported);
importScripts(seen.length ? "config-live.js" : "config-test.js");
seen.push(CONFIG, mode);
for (const again of [() => importScripts("clash.js"), () => importScripts("config-live.js")]) {
  try { again(); } catch (error) { seen.push(error.name); }
}
seen.push(taken, countDown.toString());
chrome.storage.local.set({ done: seen });
