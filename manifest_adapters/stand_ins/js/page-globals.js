// Background scripts that were written for a page call the global object `window`.
globalThis.window ??= /** @type {View} */ (globalThis);
