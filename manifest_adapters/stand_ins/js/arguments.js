// Rewrites the arguments that Chrome accepts and Firefox rejects, as listed in settings.js, and adds missing constants.
globalThis[Symbol.for("stand-ins")]?.use((/** @type {Kit} */ kit) => {
  "use strict";

  const { fits = [], constants = {} } = kit.settings;
  /** @param {unknown} value */
  const isObject = (value) => typeof value === "object" && value !== null;
  /** @param {string[]} names */
  const apiAt = (names) => names.reduce((holder, name) => holder?.[name], /** @type {Untyped} */ (kit.chrome));

  // `fit.name` is a property of an object, or an item of a list. The extension's own value is never changed.
  /**
   * @param {Untyped} value
   * @param {string[]} path
   * @param {ArgumentFit} fit
   * @returns {unknown}
   */
  function rewritten(value, [step, ...steps], fit) {
    if (!isObject(value)) return value;
    const isList = Array.isArray(value);
    if (step === "*" && isList) {
      const items = value.map((item) => rewritten(item, steps, fit));
      return items.some((item, index) => item !== value[index]) ? items : value;
    }
    if (step) {
      const inner = rewritten(value[step], steps, fit);
      return inner === value[step] ? value : { ...value, [step]: inner };
    }
    if (isList) {
      if (!value.includes(fit.name)) return value;
      return value.flatMap((item) => (item === fit.name ? (fit.becomes ?? []) : [item]));
    }
    if (!(fit.name in value)) return value;
    const { [fit.name]: renamed, ...rest } = value;
    return fit.becomes ? { [fit.becomes]: renamed, ...rest } : rest;
  }

  /** @param {string} call @param {unknown} value @param {ArgumentFit} fit */
  function fitted(call, value, fit) {
    const result = rewritten(value, fit.within, fit);
    // A switch that is off asks for nothing.
    const isLost = fit.loss && result !== value && (fit.within[0] || value[fit.name] !== false);
    if (isLost) kit.reportLoss(fit.name, `${call} cannot take ${fit.name}, so ${fit.loss}.`);
    return result;
  }

  /** @param {AnyFunction} remove */
  const removingSomething = (remove) => (options, kinds) =>
    Object.values(kinds).some(Boolean)
      ? remove(options, kinds)
      : Promise.reject(new Error("Firefox cannot remove any of these kinds of data, so nothing was removed."));

  for (const name of new Set(fits.flatMap((fit) => fit.calls))) {
    const names = name.split(".");
    const [last] = names.splice(-1);
    const holder = apiAt(names);
    const call = holder?.[last];
    if (!call) continue;
    const forCall = fits.filter((fit) => fit.calls.includes(name));
    const isSynchronous = last === "addListener" || name === "contextMenus.create";
    /** @type {AnyFunction} */
    const answer = isSynchronous
      ? (...args) => kit.withCallerLine(() => kit.answer(name, () => call(...args)))
      : kit.method(name, name === "browsingData.remove" ? removingSomething(call) : call);
    /** @param {unknown[]} args */
    holder[last] = (...args) => {
      const changed = args.map((given) => forCall.reduce((value, fit) => fitted(name, value, fit), given));
      const isSame = changed.every((value, index) => Object.is(value, args[index]));
      return isSame ? kit.withCallerLine(() => kit.forward(call, args)) : answer(...changed);
    };
  }

  for (const [name, values] of Object.entries(constants)) {
    const [namespace, type] = name.split(".");
    const holder = apiAt([namespace]);
    if (holder) holder[type] = { ...kit.constants(...values), ...holder[type] };
  }
});
