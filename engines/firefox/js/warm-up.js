// Lets a first start finish its work, then quits cleanly, which is when Firefox writes its start-up caches.
const { AddonManager } = ChromeUtils.importESModule("resource://gre/modules/AddonManager.sys.mjs");
return (async () => {
  await window.gBrowserInit.idleTasksFinished.promise;
  await AddonManager.getAllAddons();
  for (const name of ["Extension", "ExtensionParent", "ExtensionStorageIDB"]) {
    ChromeUtils.importESModule(`resource://gre/modules/${name}.sys.mjs`);
  }
  window.setTimeout(() => Services.startup.quit(Ci.nsIAppStartup.eForceQuit), 100);
})();
