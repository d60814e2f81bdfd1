// What the stand-ins need to know about this extension. The adapter fills it in.
globalThis[Symbol.for("stand-ins")]?.use((kit) => Object.assign(kit.settings, {}));
