// Fits the arguments that Chrome accepts and Firefox rejects, by the list in settings.js, and adds missing constants.
globalThis[Symbol.for("stand-ins")]?.use((kit) => {
  "use strict";

  const { fits = [], constants = {} } = kit.settings;
  const isObject = (value) => typeof value === "object" && value !== null;
  const at = (names) => names.reduce((holder, name) => holder?.[name], kit.chrome);

  // `name` is a property of an object, or an item of a list. The extension's own value is never changed.
  function fitted(value, [step, ...steps], fit) {
    if (!isObject(value)) return value;
    const isList = Array.isArray(value);
    if (step === "*" && isList) {
      const items = value.map((item) => fitted(item, steps, fit));
      return items.some((item, index) => item !== value[index]) ? items : value;
    }
    if (step) {
      const inner = fitted(value[step], steps, fit);
      return inner === value[step] ? value : { ...value, [step]: inner };
    }
    if (isList) {
      if (!value.includes(fit.name)) return value;
      return value.flatMap((item) => (item === fit.name ? (fit.becomes ?? []) : [item]));
    }
    if (!(fit.name in value)) return value;
    const { [fit.name]: taken, ...rest } = value;
    return fit.becomes ? { [fit.becomes]: taken, ...rest } : rest;
  }

  for (const name of new Set(fits.flatMap((fit) => fit.calls))) {
    const names = name.split(".");
    const last = names.pop();
    const holder = at(names);
    const call = holder?.[last];
    if (!call) continue;
    const own = fits.filter((fit) => fit.calls.includes(name));
    const answersAtOnce = last === "addListener" || name === "contextMenus.create";
    const answer = answersAtOnce
      ? (...args) => kit.located(() => kit.answer(name, () => call(...args)))
      : kit.method(name, call);
    holder[last] = (...args) => {
      const changed = args.map((given) => own.reduce((value, fit) => fitted(value, fit.within, fit), given));
      const isSame = changed.every((value, index) => Object.is(value, args[index]));
      return isSame ? kit.located(() => kit.forward(call, args)) : answer(...changed);
    };
  }

  for (const [name, values] of Object.entries(constants)) {
    const [namespace, type] = name.split(".");
    const holder = kit.chrome[namespace];
    if (holder) holder[type] = { ...kit.constants(...values), ...holder[type] };
  }
});
