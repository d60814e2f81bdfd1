// The two ways in which the prelude steps between the extension and an API.
// biome-ignore lint/correctness/noUnusedVariables: the prelude calls it.
function wrapping(intercept) {
  return {
    // `change(value, args)` gives the result of a call that takes a callback or returns a promise.
    changeResult(owner, name, change) {
      intercept(owner, name, (call, self, args) => {
        const callback = typeof args.at(-1) === "function" && args.pop();
        return callback
          ? call.call(self, ...args, (value) => callback(change(value, args)))
          : Reflect.apply(call, self, args).then((value) => change(value, args));
      });
    },

    // `wrap(listener)` gives what is added in its place.
    wrapListeners(event, wrap) {
      const wrappers = new WeakMap();
      for (const method of ["addListener", "removeListener", "hasListener"]) {
        intercept(event, method, (call, self, args) => {
          const [listener, ...rest] = args;
          if (typeof listener !== "function") return Reflect.apply(call, self, args);
          if (method === "addListener" && !wrappers.has(listener)) wrappers.set(listener, wrap(listener));
          return call.call(self, wrappers.get(listener) ?? listener, ...rest);
        });
      }
    },
  };
}
