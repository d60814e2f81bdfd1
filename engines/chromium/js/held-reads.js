// Keeps back the answers to one realm's reads of storage, until it is called again with false.
// biome-ignore lint/correctness/noUnusedVariables: the caller appends its own call.
function holdReads(isHeld) {
  const scope = /** @type {Untyped} */ (globalThis);
  const RELEASE = Symbol.for("orchestrator.releaseReads");
  if (!isHeld) return scope[RELEASE]?.();
  const { promise: released, resolve: release } = Promise.withResolvers();
  const areasOf = (api) => ["local", "sync", "session"].map((name) => api?.storage?.[name]).filter(Boolean);
  const originals = new Map([scope.chrome, scope.browser].flatMap(areasOf).map((area) => [area, area.get]));

  for (const [area, get] of originals) {
    area.get = (...args) => {
      const callback = typeof args.at(-1) === "function" && args.pop();
      if (callback) return get.call(area, ...args, (items) => released.then(() => callback(items)));
      return get.call(area, ...args)?.then((items) => released.then(() => items));
    };
  }
  scope[RELEASE] = () => {
    for (const [area, get] of originals) area.get = get;
    release(null);
  };
}
