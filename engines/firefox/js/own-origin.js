// The web storage of the extension's own origin. It is read in the parent, which needs none of the extension's pages.
import { extension } from "./session.js";
import { setTimeout } from "./support.js";
import { itemsOf, readWebStorage } from "./web-storage.js";

// Firefox refuses a reader that has no window while this preference is on. Reading is synchronous.
function localStorageOf(principal) {
  const NEEDS_WINDOW = "dom.storage.client_validation";
  Services.prefs.setBoolPref(NEEDS_WINDOW, false);
  try {
    return itemsOf(Services.domStorageManager.createStorage(null, principal, principal, ""));
  } finally {
    Services.prefs.clearUserPref(NEEDS_WINDOW);
  }
}

export async function webStorage() {
  const { principal } = extension();
  // Only a global of that origin can list its databases.
  const inOrigin = Cu.Sandbox(principal, { wantGlobalProperties: ["indexedDB"] });
  try {
    return await readWebStorage({
      localstorage: localStorageOf(principal),
      databases: () => inOrigin.indexedDB.databases(),
      open: (name) => /** @type {Untyped} */ (indexedDB).openForPrincipal(principal, name),
      setTimeout,
    });
  } finally {
    Cu.nukeSandbox(inOrigin);
  }
}
