// Installs a temporary add-on in a window that is the user's, and leaves Firefox as it would be undriven.
// biome-ignore lint/correctness/noUnusedVariables: the engine appends its own call.
async function main(path) {
  const { AddonManager } = ChromeUtils.importESModule("resource://gre/modules/AddonManager.sys.mjs");
  const remote = (name) => ChromeUtils.importESModule(`chrome://remote/content/${name}.sys.mjs`);

  // Our session accepts any certificate, and this window is on the real network.
  remote("shared/webdriver/Certificates").Certificates.enableSecurityChecks();
  // Its port would let any local program drive the window.
  await remote("components/Marionette").Marionette.uninit();
  try {
    await AddonManager.installTemporaryAddon(await IOUtils.getFile(path));
    return null;
  } catch (error) {
    return [error.message, ...(error.additionalErrors ?? [])].join("\n");
  }
}
