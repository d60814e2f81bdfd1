// action.default_state "disabled": disables the button again whenever Firefox has reset its state.
globalThis[Symbol.for("stand-ins")]?.use((/** @type {Kit} */ kit) => {
  "use strict";

  if (!kit.isBackground) return;
  const { action, runtime } = kit.chrome;
  const { enable, disable } = action;
  // The extension's top-level code runs before either event.
  let isEnabledByExtension = false;
  action.enable = (...args) => {
    isEnabledByExtension ||= typeof args[0] !== "number";
    return kit.withCallerLine(() => kit.forward(enable, args));
  };
  for (const event of [runtime.onInstalled, runtime.onStartup]) {
    event.addListener(() => void (isEnabledByExtension || disable()));
  }
});
