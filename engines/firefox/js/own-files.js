// Reports each file of its own that the extension asks for. Firefox says nothing when a fetch or an image finds none.
import { realmOf, report } from "./realms.js";

const CONTRACT = "@orchestrator/own-files;1";

function note(uri, loadInfo) {
  const realm = realmOf(loadInfo.innerWindowID, uri.spec);
  if (!realm || !uri.spec.startsWith(realm.base)) return;
  // The page may be in the middle of a change, when no script may run.
  Services.tm.dispatchToMainThread(() => report(realm, { type: "asked", file: uri.spec }));
}

export function watchOwnFiles() {
  const policy = {
    QueryInterface: ChromeUtils.generateQI(["nsIContentPolicy", "nsIFactory"]),
    createInstance: (kind) => policy.QueryInterface(kind),
    shouldLoad(uri, loadInfo) {
      if (uri.schemeIs("moz-extension")) note(uri, loadInfo);
      return Ci.nsIContentPolicy.ACCEPT;
    },
    shouldProcess: () => Ci.nsIContentPolicy.ACCEPT,
  };
  const registrar = Components.manager.QueryInterface(Ci.nsIComponentRegistrar);
  registrar.registerFactory(Services.uuid.generateUUID(), CONTRACT, CONTRACT, policy);
  Services.catMan.addCategoryEntry("content-policy", CONTRACT, CONTRACT, false, true);
}
