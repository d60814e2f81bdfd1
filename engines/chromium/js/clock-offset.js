// How a new realm learns how far the clock has been moved, as clock.py describes. The extension sees neither sign.
// biome-ignore-all lint/correctness/noUnusedVariables: the prelude and clock.py call these.
function takeClockOffset() {
  const names = Object.keys(globalThis).filter((name) => /^orchestratorClock\d+$/.test(name));
  for (const name of names) delete globalThis[name];
  return Math.max(0, ...names.map((name) => Number(name.replace(/\D+/, ""))));
}

function offsetInManifest({ intercept }) {
  const runtime = /** @type {Untyped} */ (globalThis.chrome?.runtime);
  const offset = runtime?.id && runtime.getManifest?.().browser_specific_settings?.orchestratorClock;
  if (!offset) return 0;
  intercept(runtime, "getManifest", (call, self, args) => {
    const manifest = Reflect.apply(call, self, args);
    const own = manifest?.browser_specific_settings.own;
    if (own?.length) manifest.browser_specific_settings = own[0];
    else delete manifest?.browser_specific_settings;
    return manifest;
  });
  return offset;
}
