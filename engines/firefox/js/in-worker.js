// A debugger script inside one Web Worker. An empty message asks for the state. Any other is code, at first activity.js.
const debuggerScope = /** @type {Untyped} */ (globalThis);
debuggerScope.loadSubScript("resource://orchestrator/ran-since.js");
const inspector = new Debugger();
Object.assign(inspector, { collectCoverageInfo: true, allowUnobservedAsmJS: true, allowUnobservedWasm: true });
const scope = inspector.makeGlobalObjectReference(debuggerScope.global);
const STATE = 'globalThis[Symbol.for("orchestrator.activity")].stateIfQueueEmptied()';
const scripts = [];
let hasStarted = false;

function answer() {
  const state = hasStarted && scope.executeInGlobal(STATE).return;
  return state ? JSON.stringify({ ...JSON.parse(state), ran: scripts.flatMap(debuggerScope.ranSince) }) : "";
}

addEventListener("message", ({ data: source }) => {
  if (!source) return postMessage(answer());
  scope.executeInGlobal(source, { url: "resource://orchestrator/activity.js" });
  if (inspector.hasDebuggee(scope)) return;
  inspector.addDebuggee(scope);
  inspector.onNewScript = (whole) => {
    hasStarted = true;
    if (whole.format === "js" && whole.url?.startsWith("moz-extension:")) scripts.push({ url: whole.url, whole });
  };
  postMessage("ready");
});
