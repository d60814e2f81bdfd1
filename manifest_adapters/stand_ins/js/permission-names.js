// chrome.permissions for names that Firefox rejects: those that a stand-in provides, and those that only Chrome has.
globalThis[Symbol.for("stand-ins")]?.use((/** @type {Kit} */ kit) => {
  "use strict";

  const { permissions } = kit.chrome;
  if (!permissions) return;
  const { alwaysGranted, neverGranted } = kit.settings;
  for (const name of /** @type {const} */ (["contains", "request"])) {
    const call = permissions[name];
    const answer = kit.method(`permissions.${name}`, (asked) => {
      if (asked.permissions.some((each) => neverGranted.includes(each))) return Promise.resolve(false);
      const rest = asked.permissions.filter((each) => !alwaysGranted.includes(each));
      return rest.length || asked.origins?.length ? call({ ...asked, permissions: rest }) : Promise.resolve(true);
    });
    permissions[name] = (...args) =>
      [...alwaysGranted, ...neverGranted].some((each) => args[0]?.permissions?.includes?.(each))
        ? answer(...args)
        : kit.withCallerLine(() => kit.forward(call, args));
  }
});
