// A reload or an uninstall ends every realm at once, with the errors that are still on their way to us.
// So the call is held until reloads.py has collected those.
// biome-ignore lint/correctness/noUnusedVariables: the prelude calls it.
function holdLeaving(intercept, announce, { Promise }) {
  const { runtime, management } = globalThis.chrome;
  const held = [];
  function release() {
    for (const call of held.splice(0)) call();
  }
  function hold(how, call) {
    held.push(call);
    // A page may go elsewhere before we have released the call.
    globalThis.window?.addEventListener("pagehide", release);
    announce(how);
  }
  Object.defineProperty(globalThis, Symbol.for("orchestrator.leave"), { value: release });

  intercept(runtime, "reload", (call, self, args) => hold("reload", () => Reflect.apply(call, self, args)));
  intercept(management, "uninstallSelf", (call, self, args) => {
    const uninstall = () => Reflect.apply(call, self, args);
    // The dialog needs the user's gesture, and leaves time enough.
    if (args[0]?.showConfirmDialog) return uninstall();
    if (typeof args.at(-1) === "function") return hold("uninstall", uninstall);
    return new Promise((resolve) => hold("uninstall", () => resolve(Promise.try(uninstall))));
  });
  // The held call closes the page too.
  if (globalThis.document)
    intercept(globalThis, "close", (call, self, args) => (held.length ? undefined : Reflect.apply(call, self, args)));
}
