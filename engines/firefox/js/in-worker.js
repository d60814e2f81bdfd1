// A debugger script inside one Web Worker. The first message is activity.js, and each later one asks for the state.
const inspector = new Debugger();
const scope = inspector.makeGlobalObjectReference(/** @type {Untyped} */ (globalThis).global);
const STATE = 'globalThis[Symbol.for("orchestrator.activity")].stateIfQueueEmptied()';
let hasStarted = false;

addEventListener("message", ({ data: source }) => {
  if (!source) return postMessage((hasStarted && scope.executeInGlobal(STATE).return) || "");
  scope.executeInGlobal(source, { url: "resource://orchestrator/activity.js" });
  // Only until its own script has been loaded: a worker that is being debugged runs more slowly.
  inspector.addDebuggee(scope);
  inspector.onNewScript = () => {
    hasStarted = true;
    inspector.removeAllDebuggees();
  };
  postMessage("ready");
});
