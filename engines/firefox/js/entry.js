// Selenium sends this once, to connect Firefox to the engine. Everything else is loaded from the profile as modules.
// biome-ignore lint/correctness/noUnusedVariables: the engine appends its own call.
function main(socketPath) {
  const resources = Services.io.getProtocolHandler("resource").QueryInterface(Ci.nsIResProtocolHandler);
  if (!resources.hasSubstitution("orchestrator")) {
    const folder = Services.dirsvc.get("ProfD", Ci.nsIFile);
    folder.append("chrome");
    folder.append("orchestrator");
    resources.setSubstitution("orchestrator", Services.io.newFileURI(folder));
  }
  return ChromeUtils.importESModule("resource://orchestrator/channel.js").serve(socketPath);
}
