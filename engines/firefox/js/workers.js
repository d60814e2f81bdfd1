// The extension's Web Workers, each watched through a debugger script of its own.
import activitySource from "./activity-source.js";
import { clockOffset } from "./clock.js";
import { fromWorkers } from "./coverage.js";
import { sleep } from "./support.js";

const ANSWER_MILLISECONDS = 50;
const workers = new Set();

const callOf = (name, args) => `globalThis[Symbol.for("orchestrator.activity")].${name}(...${JSON.stringify(args)});`;

// Calls a function of activity.js. A worker takes its debugger's messages in order, and ahead of any other.
export function runInWorkers(name, args) {
  for (const { debuggee } of workers) if (!debuggee.isClosed) debuggee.postMessage(callOf(name, args));
}

// `isOurs` is given the id of the window that started a worker, and the worker's address.
export function watchWorkers(isOurs) {
  const manager = Cc["@mozilla.org/dom/workers/workerdebuggermanager;1"].getService(Ci.nsIWorkerDebuggerManager);
  manager.addListener({
    onRegister(debuggee) {
      let top = debuggee;
      while (top.parent) top = top.parent;
      if (!top.isChrome && top.windowIDs.some((id) => isOurs(id, debuggee.url))) attach(debuggee);
    },
    onUnregister() {},
  });
}

function attach(debuggee) {
  const worker = { id: debuggee.id, debuggee, asked: null, answer: null };
  // Its script waits until ours is in place.
  debuggee.setDebuggerReady(false);
  debuggee.addListener({
    onMessage: (text) => (text === "ready" ? debuggee.setDebuggerReady(true) : worker.answer(text)),
    onError: () => debuggee.setDebuggerReady(true),
    onClose: () => workers.delete(worker),
  });
  debuggee.initialize("resource://orchestrator/in-worker.js");
  debuggee.postMessage(activitySource + callOf("catchUp", [clockOffset()]));
  workers.add(worker);
}

// A worker may compute for as long as it likes. Until it answers, it is busy.
async function stateOf(worker) {
  const wasAsked = Boolean(worker.asked);
  worker.asked ??= new Promise((resolve) => {
    worker.answer = resolve;
    worker.debuggee.postMessage("");
  });
  const text = await Promise.race([worker.asked, sleep(ANSWER_MILLISECONDS)]);
  if (text !== undefined) worker.asked = null;
  if (text) fromWorkers.push(...JSON.parse(text).ran);
  // An answer to an earlier question may be out of date.
  const state = text && !wasAsked ? JSON.parse(text) : { changes: 0, waits: [{ what: "a Web Worker's work" }] };
  return { context: `worker ${worker.id}`, state };
}

export const workersActivity = () =>
  Promise.all([...workers].filter(({ debuggee }) => !debuggee.isClosed).map(stateOf));
