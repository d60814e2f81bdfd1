// The extension's realms in this child process: what each is waiting for, and where its rows come from.
import { clockOffset } from "./clock.js";
import { countIn } from "./coverage.js";
import { traceSelectorsIn } from "./selectors.js";
import { EventQueue, gecko, isStandIn, setTimeout } from "./support.js";
import { runInWorkers, workersActivity } from "./workers.js";

const ACTIVITY = Symbol.for("orchestrator.activity");
const INJECTED_CODE = /^(<anonymous code>|sandbox eval code)/;

// By inner window id. An entry outlives its window, whose last error may be reported after it has closed.
export const realms = new Map();
const events = new EventQueue();
let lastFlush = 0;
let flushDue = false;

const parent = () => ChromeUtils.domProcessChild.getActor("Orchestrator");

export function flush() {
  const batch = events.drain();
  lastFlush = Date.now();
  if (batch.length) parent().sendAsyncMessage("events", batch);
}

// A lone row goes at once, since its script may spin or close its page next. A flood goes in batches.
export function report(realm, event) {
  const { addonId, view, page } = realm;
  events.push({ time: Date.now(), ...event, addonId, view, page });
  if (Date.now() - lastFlush > 50) flush();
  else if (!flushDue) {
    flushDue = true;
    setTimeout(() => {
      flushDue = false;
      flush();
    }, 50);
  }
}

export function realmFor(window, extension, view) {
  const id = window.windowGlobalChild.innerWindowId;
  if (realms.get(id)?.addonId !== extension.id) {
    const base = extension.baseURI.spec;
    const page = window.location.href;
    realms.set(id, { addonId: extension.id, base, view, page, globals: new Set(), calls: new Set(), changes: 0 });
    if (realms.size > 500) realms.delete(realms.keys().next().value);
    parent().sendAsyncMessage("realm", WebExtensionPolicy.isExtensionProcess);
  }
  return realms.get(id);
}

gecko("jsdebugger").addDebuggerToGlobal(globalThis);
const inspector = new globalThis.Debugger();

// Gives a line to errors that arise later, such as a failed fetch's. The preference for it would slow all of Firefox.
export const keepAsyncStacks = (global) => inspector.enableAsyncStack(global);

export function watch(realm, global) {
  if (realm.globals.has(global)) return;
  keepAsyncStacks(global);
  countIn(realm, global);
  realm.globals.add(global);
  Services.scriptloader.loadSubScript("resource://orchestrator/activity.js", global);
  Cu.waiveXrays(global)[ACTIVITY]?.catchUp(clockOffset());
  traceSelectorsIn(realm, global, report);
}

export function moveClock(...move) {
  for (const [id, { globals }] of realms) {
    if (!WindowGlobalChild.getByInnerWindowId(id)?.isCurrentGlobal) continue;
    for (const global of globals) if (!Cu.isDeadWrapper(global)) Cu.waiveXrays(global)[ACTIVITY]?.moveClock(...move);
  }
  runInWorkers("moveClock", move);
}

// What engines/js/loops.js gives, in each of the realm's globals.
export const loopsIn = (realm) =>
  [...realm.globals].flatMap((global) => (!Cu.isDeadWrapper(global) && Cu.waiveXrays(global)[ACTIVITY]?.loops) || []);

export function begin(realm, what) {
  const carried = loopsIn(realm)
    .map((loops) => loops.carry())
    .find(Boolean);
  const call = { what, id: -realm.changes, loop: carried?.what };
  realm.calls.add(call);
  realm.changes++;
  return () => {
    realm.calls.delete(call);
    realm.changes++;
    if (carried && !Cu.isDeadWrapper(carried)) carried.resume();
  };
}

// The innermost frame that is the extension's own. A stand-in's counts only when there is no other.
export function placeIn(realm, stack) {
  let inStandIn = null;
  for (let frame = stack; frame; frame = frame.parent ?? frame.asyncParent) {
    const { source, line, column } = frame;
    if (isStandIn(source)) inStandIn ??= { url: source, line, column };
    else if (source?.startsWith(realm.base)) return { url: source, line, column };
    // Firefox hides the names of scripts that run in the page's own world.
    if (INJECTED_CODE.test(source)) {
      const files = source.startsWith("<") ? new Set(realm.mainWorldFiles) : new Set();
      return files.size === 1 ? { url: [...files][0], line, column } : {};
    }
  }
  return inStandIn;
}

export function placeOfError(realm, error) {
  const frames = [...String(error?.stack ?? "").matchAll(/@(.+):(\d+):(\d+)$/gm)].map((frame) => frame.slice(1));
  return [[error?.fileName, error?.lineNumber, error?.columnNumber], ...frames]
    .map(([source, line, column]) => placeIn(realm, { source, line: Number(line), column: Number(column) }))
    .find(Boolean);
}

export function realmOf(windowId, source) {
  const realm = realms.get(windowId);
  if (realm) return realm;
  // A script that the extension put into a page, a sandboxed frame, a worker, or a report that names no window.
  const address = source?.match(/moz-extension:\/\/([^/]+)\//);
  const policy = address && WebExtensionPolicy.getByHostname(address[1]);
  if (!policy?.temporarilyInstalled) return null;
  const known = [...realms.values()].findLast(({ addonId }) => addonId === policy.id);
  const view = WebExtensionPolicy.isExtensionProcess ? "page" : "guest";
  return { addonId: policy.id, base: address[0], view, page: source, ...(windowId ? null : known) };
}

let messages = 0;
// Any message to an extension's context in this process: an event, an answer, or a port's.
export const countMessage = () => void messages++;

const nextTask = () => new Promise((resolve) => Services.tm.dispatchToMainThread(resolve));

// A rejection takes three tasks to reach the console: it is found, offered to listeners, and logged.
export async function rejectionsLogged() {
  for (let task = 0; task < 3; task++) await nextTask();
}

// Scripts, modules, styles, images and fonts. The realm itself counts its fetches.
function loadsIn(windowGlobal) {
  const { loadGroup } = windowGlobal.browsingContext.docShell.QueryInterface(Ci.nsIDocumentLoader);
  const { TYPE_SCRIPT, TYPE_STYLESHEET, TYPE_FONT } = Ci.nsIContentPolicy;
  const isCounted = (request) =>
    request instanceof Ci.imgIRequest ||
    (request instanceof Ci.nsIChannel &&
      [TYPE_SCRIPT, TYPE_STYLESHEET, TYPE_FONT].includes(request.loadInfo.externalContentPolicyType));
  return [...loadGroup.requests].filter(isCounted).map(({ name }) => ({ what: `the load of ${name.slice(0, 80)}` }));
}

// A frame for one of the extension's pages has no realm until its document has come.
function framesLoadingIn(windowGlobal, { base }) {
  const isLoading = ({ embedderElement, docShell }) =>
    embedderElement?.src?.startsWith(base) && docShell?.QueryInterface(Ci.nsIWebProgress).isLoadingDocument;
  return windowGlobal.browsingContext.children.filter(isLoading).map(({ id }) => ({ what: "a frame's load", id }));
}

export async function activity() {
  const inWorkers = await workersActivity();
  await rejectionsLogged();
  const found = [];
  for (const [id, realm] of realms) {
    const windowGlobal = WindowGlobalChild.getByInnerWindowId(id);
    if (!windowGlobal?.isCurrentGlobal) {
      realm.globals.clear();
      continue;
    }
    const state = { changes: realm.changes + messages, waits: [...realm.calls].slice(-50), usedRandomness: false };
    const counts = { loops: [], otherEvents: 0, longestBlock: 0, failedRequests: [] };
    for (const global of realm.globals) {
      const own = Cu.isDeadWrapper(global) ? null : Cu.waiveXrays(global)[ACTIVITY]?.state();
      const { changes = 0, waits = [], usedRandomness = false, ...more } = own ? JSON.parse(own) : {};
      state.changes += changes;
      state.waits.push(...waits);
      state.usedRandomness ||= usedRandomness;
      counts.loops.push(...(more.loops ?? []));
      counts.failedRequests.push(...(more.failedRequests ?? []).map((row) => ({ ...row, view: realm.view })));
      counts.otherEvents += more.otherEvents ?? 0;
      counts.longestBlock = Math.max(counts.longestBlock, more.longestBlock ?? 0);
    }
    state.waits.push(...loadsIn(windowGlobal).slice(0, 10), ...framesLoadingIn(windowGlobal, realm));
    found.push({ context: String(id), state: { ...state, ...counts } });
  }
  return [...found, ...inWorkers];
}
