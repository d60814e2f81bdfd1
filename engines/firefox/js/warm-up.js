// Lets a first start finish its work, then quits cleanly, which is when Firefox writes its start-up caches.
// biome-ignore lint/correctness/noUnusedVariables: the engine appends its own call.
async function main() {
  const { AddonManager } = ChromeUtils.importESModule("resource://gre/modules/AddonManager.sys.mjs");
  await window.gBrowserInit.idleTasksFinished.promise;
  await AddonManager.getAllAddons();
  for (const name of ["Extension", "ExtensionParent", "ExtensionStorageIDB"]) {
    ChromeUtils.importESModule(`resource://gre/modules/${name}.sys.mjs`);
  }
  window.setTimeout(() => Services.startup.quit(Ci.nsIAppStartup.eForceQuit), 100);
}
