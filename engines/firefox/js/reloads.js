// The extension's own `runtime.reload()` takes turns with the engine's actions.
// Firefox's returns at once and works on for a while, with no extension running, and even undoes an uninstall.
import { session } from "./session.js";
import { gecko, sleep } from "./support.js";

let lastTurn = Promise.resolve();

export function inTurn(work) {
  const done = lastTurn.then(work);
  lastTurn = done.catch(() => {});
  return done;
}

async function untilDoneOr(work, isStuck) {
  let isDone = false;
  const done = work.catch(Cu.reportError).then(() => {
    isDone = true;
  });
  while (!isDone && !isStuck()) await Promise.race([done, sleep(50)]);
}

async function reload(running, collectErrors) {
  // It was removed, replaced or reloaded while this waited.
  if (running.hasShutdown) return;
  if (running.id === session.addonId) session.reloads++;
  await untilDoneOr(collectErrors(), () => session.hangs.size);
  const addon = await gecko("AddonManager").AddonManager.getAddonByID(running.id);
  // A reload waits for the new background to load, which one that spins never does.
  const isBack = () => running.hasShutdown && WebExtensionPolicy.getByID(running.id)?.active;
  await untilDoneOr(addon.reload(), () => session.hangs.size && isBack());
}

// `collectErrors` resolves once every realm has reported what it has thrown.
export async function takeOverReloads(collectErrors) {
  const { Management } = gecko("Extension");
  await Management.lazyInit();
  const { prototype } = await Management.asyncLoadModule("runtime");
  const { getAPI } = prototype;
  prototype.getAPI = function (context) {
    const api = getAPI.call(this, context);
    const running = context.extension;
    api.runtime.reload = () => void inTurn(() => reload(running, collectErrors));
    return api;
  };
}
