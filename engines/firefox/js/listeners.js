// Firefox's own record of a target's listeners, and of where each was written.
import { gecko } from "./support.js";

gecko("jsdebugger").addDebuggerToGlobal(globalThis);
const inspector = new globalThis.Debugger();
Object.assign(inspector, { allowUnobservedAsmJS: true, allowUnobservedWasm: true });

export const listenersOf = (target) =>
  Services.els
    .getListenerInfoFor(target)
    .filter(({ inSystemEventGroup }) => !inSystemEventGroup)
    .map((info) => ({ type: info.type, listener: info }));

function methodOf(object, name) {
  for (let at = object; at && !at.isProxy; at = at.proto) {
    const found = at.getOwnPropertyDescriptor(name);
    if (found) return found.value;
  }
}

// Closures of one function share its script. The extension's id is left out, since each profile has another.
export function identify({ listenerObject }) {
  if (!listenerObject || Cu.getObjectPrincipal(listenerObject).isSystemPrincipal) return "native";
  const global = inspector.addDebuggee(Cu.getGlobalForObject(listenerObject));
  let called = global.makeDebuggeeValue(listenerObject).unwrap();
  if (!called.callable) called = methodOf(called, "handleEvent");
  while (called?.isBoundFunction) called = called.boundTargetFunction;
  if (!called?.script) return "native";
  const { url, startLine, startColumn, sourceLength } = called.script;
  const file = url?.replace(/^blob:.*|(?<=^[\w-]+:)\/\/[^/]*|[?#].*/g, "");
  return `${file}:${startLine}:${startColumn}:${sourceLength}`;
}
