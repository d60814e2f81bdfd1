// The console rows and the errors that Firefox itself reports.
import { begin, placeIn, placeOfError, realmOf, realms, rejectionsLogged, report } from "./realms.js";
import { EventQueue } from "./support.js";

function shown(value) {
  try {
    if (typeof value !== "object" || value === null) return String(value);
    const kind = ChromeUtils.getClassName(value, true);
    if (kind === "Object" || kind === "Array") return preview(Cu.waiveXrays(value), kind === "Array");
    return String(Cu.waiveXrays(value));
  } catch {
    return "[object]";
  }
}

// Read through descriptors, so that logging runs none of the extension's getters.
function preview(object, isArray) {
  const keys = Object.keys(object);
  const most = isArray ? 100 : 5;
  const items = keys.slice(0, most).map((key) => {
    const { value } = Object.getOwnPropertyDescriptor(object, key);
    let text = typeof value === "string" ? JSON.stringify(value) : null;
    if (typeof value === "object" && value) text = Array.isArray(value) ? `Array(${value.length})` : "Object";
    text ??= typeof value === "function" ? "" : String(value);
    return isArray ? text : `${key}: ${text}`;
  });
  const inside = [...items, ...(keys.length > most ? ["…"] : [])].join(", ");
  return isArray ? `[${inside}]` : `{${inside}}`;
}

const isError = (value) => Object(value) === value && /Error$/.test(ChromeUtils.getClassName(value, true));

function onConsole(row) {
  const realm = realmOf(row.innerID, row.filename);
  const errors = Array.from(row.arguments).filter(isError);
  const caller = { source: row.filename, line: row.lineNumber, column: row.columnNumber };
  // In `.catch(console.error)` no script makes the call, so only the error tells whose it is.
  const place = realm && (row.filename ? placeIn(realm, caller) : placeOfError(realm, errors[0]));
  const isExtensions = realm && (place || realm.view !== "guest");
  if (!isExtensions && !row.filename?.startsWith("http")) return;
  const level = { warn: "warn", error: "error", assert: "error", info: "info", debug: "debug" }[row.level] ?? "log";
  const text = Array.from(row.arguments, shown).join(" ").slice(0, 4000);
  report(isExtensions ? realm : { view: "host" }, { type: "log", time: row.timeStamp, level, text, ...place });
  if (!isExtensions || level !== "error") return;
  for (const error of errors) {
    report(realm, { type: "logged-error", time: row.timeStamp, text: shown(error), ...placeOfError(realm, error) });
  }
}

function comesFromPage(stack) {
  for (let frame = stack; frame; frame = frame.parent ?? frame.asyncParent)
    if (frame.source.startsWith("http")) return true;
  return false;
}

// Firefox reports a rejection even when a listener has silenced it. The events come first, in the reports' order.
export function watchSilencing(realm, window) {
  realm.rejections = [];
  const note = ({ reason, defaultPrevented }) => {
    const text = typeof reason === "string" ? reason : reason?.message;
    realm.rejections.push({ text: typeof text === "string" ? text : "", silenced: defaultPrevented });
    if (realm.rejections.length > EventQueue.ERRORS_KEPT) realm.rejections.shift();
  };
  window.addEventListener("unhandledrejection", note, { mozSystemGroup: true });
}

function wasSilenced(row) {
  const rejections = (row.isPromiseRejection && realms.get(row.innerWindowID)?.rejections) || [];
  const message = row.errorMessage;
  const tellsOf = ({ text }) => (text ? message.endsWith(text) : message.startsWith("uncaught exception: "));
  const index = rejections.findIndex(tellsOf);
  return index >= 0 && rejections.splice(0, index + 1).at(-1).silenced;
}

// The reasons of the rejections that Firefox has found uncaught.
const uncaughtObjects = new WeakSet();
const uncaughtValues = new Set();

function noteUncaught(reason) {
  if (Object(reason) === reason) uncaughtObjects.add(reason);
  else if (uncaughtValues.size < EventQueue.ERRORS_KEPT) uncaughtValues.add(reason);
}

// Firefox 157 also logs a rejection that was caught a task or two later, and then tells no observer of it.
function wasCaughtInTime(row) {
  // The objects of a page that has closed cannot be told apart.
  const isOpen = () => WindowGlobalChild.getByInnerWindowId(row.innerWindowID)?.isCurrentGlobal;
  if (!row.isPromiseRejection || !row.hasException || !isOpen()) return false;
  const reason = row.exception;
  if (Object(reason) === reason) return !Cu.isDeadWrapper(reason) && !uncaughtObjects.has(reason);
  return uncaughtValues.size < EventQueue.ERRORS_KEPT && !uncaughtValues.has(reason);
}

function onMessage(row) {
  if (!(row instanceof Ci.nsIScriptError) || wasCaughtInTime(row) || wasSilenced(row)) return;
  const { errorMessage: message, sourceName: source, category, stack } = row;
  const realm = realmOf(row.innerWindowID, `${source} ${stack?.source} ${message}`);
  const place = realm && placeIn(realm, { source, line: row.lineNumber, column: row.columnNumber, parent: stack });
  const warning = Boolean(row.flags & (Ci.nsIScriptError.warningFlag | Ci.nsIScriptError.infoFlag));
  if (!place && !warning && source.startsWith("http") && /javascript$/.test(category))
    report({ view: "host" }, { type: "host-error", message: message.slice(0, 4000) });
  if (!realm) return;
  // In the host page a row with another's address is the page's or Firefox's own. A refused call's has no address.
  const ownless =
    (!source && !comesFromPage(stack)) || source.startsWith("resource://orchestrator/") || message.includes(realm.base);
  if (!place && !ownless && (realm.view === "guest" || /^(resource|chrome):/.test(source))) return;
  report(realm, { type: "error", message: message.slice(0, 4000), category, warning, ...place });
}

function watchLateHandlers() {
  const unhandled = new WeakMap();
  PromiseDebugging.addUncaughtRejectionObserver({
    onLeftUncaught(promise) {
      noteUncaught(PromiseDebugging.getState(promise).reason);
      const global = Cu.getGlobalForObject(promise);
      const owns = ({ globals }) => [...globals].some((known) => !Cu.isDeadWrapper(known) && known === global);
      const realm = [...realms.values()].findLast(owns);
      if (realm) unhandled.set(promise, realm);
      return false;
    },
    async onConsumed(promise) {
      const realm = unhandled.get(promise);
      if (!realm) return;
      const { reason } = PromiseDebugging.getState(promise);
      const row = { type: "handled", reason: String(reason?.message ?? reason) };
      // The report that this takes back may still be on its way to the console.
      const end = begin(realm, "a late catch");
      await rejectionsLogged();
      report(realm, row);
      end();
    },
  });
}

export function watchConsole() {
  watchLateHandlers();
  const consoleStorage = Cc["@mozilla.org/consoleAPI-storage;1"].getService(Ci.nsIConsoleAPIStorage);
  consoleStorage.addLogEventListener(onConsole, Services.scriptSecurityManager.getSystemPrincipal());
  Services.console.registerListener(onMessage);
}
