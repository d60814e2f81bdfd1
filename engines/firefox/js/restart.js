// Carries the extension over a real restart, which Firefox does only for one that is installed permanently.
// A release build installs no unsigned one that way, and its background would start before we could watch it.
import { extension, session } from "./session.js";
import { gecko, setTimeout } from "./support.js";

const internals = () => gecko("addons/XPIExports").XPIExports;

// Returns what Firefox would have written into the profile's list of add-ons.
export function keepOverQuit() {
  const { id } = extension();
  const { XPIProvider, XPIInternal } = internals();
  const { BOOTSTRAP_REASONS, BootstrapScope, TemporaryInstallLocation } = XPIInternal;
  const state = TemporaryInstallLocation.get(id);
  // Firefox's own would uninstall it, and clear its data.
  XPIProvider.cleanupTemporaryAddons = () => {
    TemporaryInstallLocation.delete(id);
    return BootstrapScope.get(state).shutdown(BOOTSTRAP_REASONS.APP_SHUTDOWN);
  };
  return { id, path: state.path, startupData: state.startupData, reloads: session.reloads };
}

export function quit() {
  setTimeout(() => Services.startup.quit(Ci.nsIAppStartup.eForceQuit), 0);
}

// From the reason APP_STARTUP, Firefox itself decides what is restored, which events fire and whether the background starts.
export async function startKept({ id, path, startupData, reloads }) {
  const { XPIInstall, XPIInternal } = internals();
  const scope = XPIInternal.BootstrapScope.prototype;
  const [activate, install] = [XPIInstall._activateAddon, scope.install];
  await gecko("ExtensionParent").ExtensionParent.browserStartupPromise;
  Object.assign(session, { addonId: id, reloads });
  // An extension that declares no id would get a new one in each session.
  XPIInstall._activateAddon = (addon, extra) =>
    activate.call(XPIInstall, Object.assign(addon, { id, startupData }), extra);
  scope.install = function () {
    return this.startup(XPIInternal.BOOTSTRAP_REASONS.APP_STARTUP);
  };
  try {
    await gecko("AddonManager").AddonManager.installTemporaryAddon(await IOUtils.getFile(path));
  } finally {
    XPIInstall._activateAddon = activate;
    scope.install = install;
  }
}
