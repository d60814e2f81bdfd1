// Lets a first start finish its work, then quits cleanly, which is when Firefox writes its start-up caches.
// biome-ignore lint/correctness/noUnusedVariables: the engine appends its own call.
async function main() {
  const gecko = (name) => ChromeUtils.importESModule(`resource://gre/modules/${name}.sys.mjs`)[name];
  await window.gBrowserInit.idleTasksFinished.promise;

  // Firefox's own hidden extensions are a fifth of a start's work. Without the new tab's, that page never loads.
  for (const addon of await gecko("AddonManager").getAddonsByTypes(["extension"])) {
    if (addon.hidden && !addon.id.startsWith("newtab@")) await addon.disable({ allowSystemAddons: true });
  }

  // Whatever is compiled now comes from the cache later.
  const { apiManager } = gecko("ExtensionParent");
  await apiManager.lazyInit();
  await Promise.allSettled([...apiManager.modules.keys()].map(async (name) => apiManager.asyncLoadModule(name)));
  for (const name of ["Extension", "ExtensionStorage", "ExtensionStorageIDB", "ExtensionStorageSync"]) gecko(name);
  window.setTimeout(() => Services.startup.quit(Ci.nsIAppStartup.eForceQuit), 100);
}
