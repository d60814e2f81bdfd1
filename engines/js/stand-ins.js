// Traces the adapter's stand-ins, should the realm come to load them. `start(name)` gives the function that ends a row.
// biome-ignore lint/correctness/noUnusedVariables: each engine appends its own call.
function watchStandIns(start, setForwarding) {
  const key = Symbol.for("stand-ins");
  const set = (kit) => {
    Object.defineProperty(globalThis, key, { value: kit });
    watch(kit);
  };
  Object.defineProperty(globalThis, key, { set, configurable: true });

  function watch(kit) {
    const { answer, forward } = kit;
    // One stand-in may hand on to another, and that is still one call.
    let answering = 0;
    kit.answer = (name, run) => {
      if (answering) return answer(name, run);
      const finish = start(name);
      const failed = (error) => {
        finish(String(error?.message ?? error));
        throw error;
      };
      answering++;
      try {
        const result = answer(name, run);
        if (typeof result?.then !== "function") {
          finish();
          return result;
        }
        return result.then((value) => {
          finish();
          return value;
        }, failed);
      } catch (error) {
        failed(error);
      } finally {
        answering--;
      }
    };
    kit.forward = (call, args) => {
      setForwarding(!answering);
      try {
        return forward(call, args);
      } finally {
        setForwarding(false);
      }
    };
  }
}
