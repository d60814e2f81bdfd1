// SpiderMonkey's own record of the extension's functions that have run in this process.
import { gecko, isStandIn } from "./support.js";

gecko("jsdebugger").addDebuggerToGlobal(globalThis);
const counter = new globalThis.Debugger();
Object.assign(counter, { collectCoverageInfo: true, allowUnobservedAsmJS: true, allowUnobservedWasm: true });

const shared = /** @type {Untyped} */ ({});
Services.scriptloader.loadSubScript("resource://orchestrator/ran-since.js", shared);

// Each script, with its functions that could have run and had not when we last looked.
let scripts = [];
const realmsByGlobal = new WeakMap();

counter.onNewScript = (script) => {
  const isNamed = script.url?.startsWith("moz-extension:") && !isStandIn(script.url);
  const isInjected = /^(<anonymous code>|sandbox eval code)/.test(script.url);
  if (script.format !== "js" || !(isNamed || isInjected)) return;
  const realm = realmsByGlobal.get(script.global);
  scripts.push({ realm, url: isNamed ? script.url : null, whole: script, waiting: null });
};

export function countIn(realm, global) {
  realmsByGlobal.set(counter.addDebuggee(global), realm);
}

// What Web Workers have sent with their state.
export const fromWorkers = [];

// Only those that have run since the last call.
export function coverage(addonId) {
  scripts = scripts.filter(({ realm }) => realm?.addonId === addonId);
  const found = [...scripts.flatMap(shared.ranSince), ...fromWorkers.splice(0)];
  // A page that has gone runs nothing more.
  scripts = scripts.filter(({ realm, waiting }) => waiting.length && realm.globals.size);
  return found;
}
