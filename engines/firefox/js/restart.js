// A restart of the browser, as the extension sees it.
import { background, backgroundContext, suspend } from "./addon.js";
import { askDocument, extension } from "./session.js";
import { browserUi } from "./surfaces.js";
import { gecko } from "./support.js";
import { freshTab } from "./tabs.js";

export async function restart() {
  const running = extension();
  await freshTab();
  if ((await background()) === "ready") await suspend();
  gecko("ExtensionStorage").extensionStorageSession.clear(running);
  // Firefox keeps no alarm over a restart.
  const alarms = await running.apiManager.asyncGetAPI("alarms", running, "addon_parent");
  for (const alarm of [...(alarms?.alarms.values() ?? [])]) alarm.clear();
  browserUi().browserActionFor?.(running)?.action.setProperty(null, "badgeText", null);
  if ((await background()) === "stopped") await running.wakeupBackground();
  if (backgroundContext()) await askDocument(backgroundContext(), "announceStartup");
}
