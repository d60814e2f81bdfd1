// The installed extension: its install, its background and its storage.
import { noteBackgroundStopped } from "./held-reads.js";
import { askDocument, extension, session, until } from "./session.js";
import { closeSurface } from "./surfaces.js";
import { Refusal, gecko } from "./support.js";
import { freshTab } from "./tabs.js";

const { AddonManager } = gecko("AddonManager");
const { Management } = gecko("Extension");

export async function presence() {
  const found = session.addonId && (await AddonManager.getAddonByID(session.addonId));
  return { state: found ? "running" : "uninstalled", reloads: session.reloads };
}

export function backgroundWaits() {
  const state = session.addonId && WebExtensionPolicy.getByID(session.addonId)?.extension?.backgroundState;
  return state === "starting" ? [{ what: "the background's start" }] : [];
}

export async function installPrompts({ permissions = [], host_permissions = [], content_scripts = [] }) {
  const names = [...permissions, ...host_permissions, ...content_scripts.flatMap(({ matches }) => matches)];
  const isHost = (name) => /^<all_urls>$|:\/\//.test(name);
  const asked = { origins: names.filter(isHost), permissions: names.filter((name) => !isHost(name)) };
  const addon = await AddonManager.getAddonByID(session.addonId);
  return gecko("Extension").ExtensionData.formatPermissionStrings({ addon, permissions: asked }).msgs;
}

let permissionsBefore = null;
const permissionsOf = async (id) => (await AddonManager.getAddonByID(id))?.userPermissions;

// As Firefox works them out for an update from a store. It asks nothing for a temporary add-on.
export async function promptsForUpdate() {
  const { Extension, ExtensionData } = gecko("Extension");
  const addon = await AddonManager.getAddonByID(session.addonId);
  if (!permissionsBefore || !addon.userPermissions) return [];
  const permissions = Extension.comparePermissions(permissionsBefore, addon.userPermissions);
  const { msgs, dataCollectionPermissions } = ExtensionData.formatPermissionStrings({
    addon,
    permissions,
    type: "update",
  });
  return [
    ...msgs,
    ...(permissions.data_collection?.length && dataCollectionPermissions?.msg ? [dataCollectionPermissions.msg] : []),
  ];
}

export async function install(path, sparesHost, isUpdate) {
  const older = session.addonId;
  noteBackgroundStopped(false);
  permissionsBefore = older && (await permissionsOf(older));
  let started = false;
  // The background may log before the install resolves, so the session changes hands as the extension starts.
  const onStartup = (_event, { id, temporarilyInstalled }) => {
    if (!temporarilyInstalled) return;
    started = true;
    session.addonId = id;
    session.reloads = 0;
    session.events.drain();
    session.events.push({ type: "installed", time: Date.now() });
  };
  if (older) {
    await closeSurface();
    await forgetMenus(WebExtensionPolicy.getByID(older)?.extension);
    if (!sparesHost) await freshTab();
  }
  Management.on("startup", onStartup);
  try {
    // An install waits for the background to load. One that spins is installed all the same, and judged later.
    const spinning = until(() => started && session.hangs.size);
    await Promise.race([AddonManager.installTemporaryAddon(await IOUtils.getFile(path)), spinning]);
  } catch (error) {
    // WebDriver's own install command drops these additional errors.
    return { refusal: [error.message, ...(error.additionalErrors ?? [])].join("\n") };
  } finally {
    Management.off("startup", onStartup);
  }
  if (older && older !== session.addonId) await (await AddonManager.getAddonByID(older))?.uninstall();
  const running = WebExtensionPolicy.getByID(session.addonId)?.extension;
  if (running && older && !isUpdate) {
    // Only a first install grants the manifest's hosts, and an edit is to run as a first install would.
    const origins = running.getManifestOrigins();
    await gecko("ExtensionPermissions").ExtensionPermissions.add(running.id, { permissions: [], origins }, running);
  }
  const withheldHosts = running && isUpdate ? hostsWithheldFrom(running) : [];
  return { id: session.addonId, warnings: running?.warnings ?? [], withheldHosts };
}

// A pattern for several schemes is granted when its http and https sites are, even by separate patterns.
function hostsWithheldFrom(running) {
  const isGranted = (origin) => running.allowedOrigins.subsumes(new MatchPattern(origin, { ignorePath: true }));
  const byScheme = (origin) => {
    const sites = origin === "<all_urls>" ? "*://*/*" : origin;
    return sites.startsWith("*:") ? ["http", "https"].map((scheme) => scheme + sites.slice(1)) : [sites];
  };
  return (running.getManifestOrigins() ?? []).filter((origin) => !byScheme(origin).every(isGranted));
}

export function registeredScripts() {
  const files = (urls) => (urls ?? []).map((url) => new URL(url).pathname);
  return [...extension().registeredContentScripts.values()].map((script) => ({
    matches: script.matches,
    exclude_matches: script.excludeMatches,
    js: files(script.jsPaths),
    css: files(script.cssPaths),
  }));
}

// A real update has a new version, which discards the menus that Firefox keeps. An edit must do the same.
async function forgetMenus(running) {
  if (!running?.hasPermission("menus") && !running?.hasPermission("contextMenus")) return;
  const { ExtensionMenus } = gecko("ExtensionMenus");
  await ExtensionMenus.asyncInitForExtension(running);
  ExtensionMenus.deleteAllMenus(running);
  await ExtensionMenus.clearPersistedMenusOnUninstall(running.id);
}

// Firefox takes an extension's files to be constant for as long as it runs.
export function forgetCachedFiles() {
  ChromeUtils.clearResourceCache({ principal: extension().principal });
}

export async function uninstall() {
  const id = session.addonId;
  session.addonId = null;
  const installed = id && (await AddonManager.getAddonByID(id));
  if (!installed) return;
  // Its data is cleared after the uninstall resolves, and the next extension may have the same id.
  const cleared = new Promise((resolve) =>
    Management.once("cleanupAfterUninstall", (_event, _id, tasks) => resolve(tasks)),
  );
  await installed.uninstall();
  await Promise.allSettled((await cleared).map((task) => task.promise));
  await gecko("ExtensionStorageSync").extensionStorageSync.clearOnUninstall(id);
}

// Firefox calls a background "running" even when it spins or never loaded, so it has to answer.
export async function background() {
  const running = extension();
  const { scripts, page } = running.manifest.background ?? {};
  if (!scripts?.length && !page) return "missing";
  await until(() => running.backgroundState !== "starting" && running.backgroundState !== "suspending");
  if (running.backgroundState === "stopped") return "stopped";
  if (!backgroundContext()) return "failed";
  await until(async () => (await askDocument(backgroundContext(), "helper", "state", [])).ready);
  return "ready";
}

export const backgroundContext = () => [...extension().views].find((view) => view.isBackgroundContext)?.browsingContext;

export async function evaluateInBackground(expression) {
  if ((await background()) === "stopped") await extension().wakeupBackground();
  if (!backgroundContext())
    throw new Refusal("surface-unreachable", "No background runs in Firefox. See `preview-errors`.");
  return askDocument(backgroundContext(), "evaluate", expression);
}

export async function suspend() {
  const running = extension();
  if (running.persistentBackground)
    throw new Refusal("surface-unreachable", "A persistent background is never stopped.");
  noteBackgroundStopped(true);
  await running.terminateBackground({ disableResetIdleForTest: true });
  await until(() => running.backgroundState === "stopped");
}

export { holdReads } from "./held-reads.js";

export async function storeInSync(items) {
  await gecko("ExtensionStorageSync").extensionStorageSync.set(extension(), items);
}

// Read in the parent, which neither wakes the background nor shows in the trace.
export async function storage() {
  const running = extension();
  if (!running.hasPermission("storage")) return { local: {}, sync: {}, session: {} };
  const { ExtensionStorageIDB } = gecko("ExtensionStorageIDB");
  const principal = ExtensionStorageIDB.getStoragePrincipal(running);
  const database = await ExtensionStorageIDB.open(principal, running.hasPermission("unlimitedStorage"));
  const local = await database.get(null).finally(() => database.close());
  const held = gecko("ExtensionStorage").extensionStorageSession.get(running, null);
  const areas = {
    local,
    sync: await gecko("ExtensionStorageSync").extensionStorageSync.get(running, null),
    session: held,
  };
  // Firefox stores values that JSON cannot hold.
  const seen = new WeakSet();
  const plain = (value) => {
    if (typeof value === "bigint") return String(value);
    if (!value || typeof value !== "object" || value.toJSON) return value;
    if (StructuredCloneHolder.isInstance(value)) return plain(value.deserialize(globalThis, true));
    if (seen.has(value)) return "[circular]";
    seen.add(value);
    const copy = Array.isArray(value)
      ? value.map(plain)
      : Object.fromEntries(Object.entries(value).map(([key, item]) => [key, plain(item)]));
    seen.delete(value);
    return copy;
  };
  return plain(areas);
}
