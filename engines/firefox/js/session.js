// The parent process's state, and its line to the child processes.
import { EventQueue, Refusal, sleep } from "./support.js";

export const session = {
  addonId: null,
  // How often the extension has reloaded itself since we installed it.
  reloads: 0,
  events: new EventQueue(),
  // Processes in which the extension has had a realm, and whether that was the extension's own process.
  children: new Map(),
  // Firefox's reports of scripts that have run for over a second.
  hangs: new Set(),
  death: null,
  // Counts actions, so that a wait which has outlived its deadline ends by itself.
  turn: 0,
};

export const browserWindow = () => Services.wm.getMostRecentWindow("navigator:browser");

export function extension() {
  const found = session.addonId && WebExtensionPolicy.getByID(session.addonId)?.extension;
  if (!found) throw new Refusal("surface-not-open", "No extension is installed in Firefox.");
  return found;
}

export async function until(check) {
  const { turn } = session;
  while (turn === session.turn) {
    const found = await check();
    if (found) return found;
    await sleep(10);
  }
  throw new Refusal("surface-not-responding");
}

export async function askChild(actor, action, args) {
  const { value, code, message } = await actor.sendQuery(action, args);
  if (code) throw new Refusal(code, message);
  return value;
}

export function askDocument(context, action, ...args) {
  const process = context?.currentWindowGlobal?.domProcess;
  // A page of Firefox's own, as a tab shows after going back far enough, runs in the parent process, whose id is 0.
  if (!process?.childID) throw new Refusal("surface-not-open");
  return askChild(process.getActor("Orchestrator"), action, [context.id, ...args]).catch((error) => {
    throw error.name === "AbortError" ? new Refusal("surface-not-open") : error;
  });
}

export class OrchestratorParent extends JSProcessActorParent {
  receiveMessage({ name, data }) {
    if (name === "realm") session.children.set(this, data);
    // A row may still arrive from the extension before this one.
    else for (const event of data) if (!event.addonId || event.addonId === session.addonId) session.events.push(event);
  }

  didDestroy() {
    session.children.delete(this);
  }
}
