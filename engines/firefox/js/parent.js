// Runs each of the engine's actions in Firefox's parent process, against a deadline.
import * as addon from "./addon.js";
import { change } from "./changes.js";
import { setClockOffset } from "./clock.js";
import * as cookies from "./cookies.js";
import * as restart from "./restart.js";
import * as menus from "./menus.js";
import { webStorage } from "./own-origin.js";
import { inTurn, takeOverReloads } from "./reloads.js";
import { askChild, browserWindow, session, until } from "./session.js";
import * as surfaces from "./surfaces.js";
import { Refusal, clearTimeout, gecko, setTimeout } from "./support.js";
import * as tabs from "./tabs.js";
import * as triggers from "./triggers.js";
import { useViewport } from "./viewport.js";

const { hangs } = session;
let accepting = false;

async function start(proxyPort, locale, colorScheme, startsNativeHosts) {
  if (locale) useLocale(locale);
  if (colorScheme) {
    Services.prefs.setIntPref("ui.systemUsesDarkTheme", Number(colorScheme === "dark"));
    Services.prefs.setIntPref("layout.css.prefers-color-scheme.content-override", Number(colorScheme === "light"));
  }
  if (!startsNativeHosts) gecko("NativeManifests").NativeManifests.lookupManifest = async () => null;
  ChromeUtils.registerProcessActor("Orchestrator", {
    parent: { esModuleURI: "resource://orchestrator/session.js" },
    child: { esModuleURI: "resource://orchestrator/child.js", observers: ["content-document-global-created"] },
    safeForUntrustedWebProcess: true,
  });
  Services.ppmm.loadProcessScript("resource://orchestrator/process.js", true);
  holdToProxy(proxyPort);
  answerDialogs();
  answerPermissionPrompts();
  Services.obs.addObserver((report) => hangs.add(report.QueryInterface(Ci.nsIHangReport)), "process-hang-report");
  Services.obs.addObserver((report) => hangs.delete(report.QueryInterface(Ci.nsIHangReport)), "clear-hang-report");
  Services.obs.addObserver((subject) => {
    if (subject.QueryInterface(Ci.nsIPropertyBag2).hasKey("abnormal")) session.death = "A process of Firefox crashed.";
  }, "ipc:content-shutdown");
  gecko("Extension").Management.on("startup", surfaces.removeOldPopupViews);
  await takeOverReloads(activity);
  return tabs.takeFirstTab();
}

// With no language pack, Firefox's own window stays in English.
function useLocale(tag) {
  Services.locale.availableLocales = [...new Set([tag, "en-US"])];
  Services.locale.requestedLocales = [tag];
  Services.prefs.setStringPref("intl.accept_languages", tag);
}

// An extension with the proxy permission could otherwise choose a way off the machine.
function holdToProxy(port) {
  const service = Cc["@mozilla.org/network/protocol-proxy-service;1"].getService(Ci.nsIProtocolProxyService);
  const ours = service.newProxyInfo("http", "127.0.0.1", port, "", "", 0, 0, null);
  service.registerFilter({ applyFilter: (_uri, _proxy, result) => result.onProxyFilterResult(ours) }, 0xffffffff);
}

// An open dialog would stall WebDriver, which cannot even see one in a popup.
function answerDialogs() {
  const { PromptParent } = ChromeUtils.importESModule("resource:///actors/PromptParent.sys.mjs");
  PromptParent.prototype.receiveMessage = ({ data }) => {
    const kind = data.inPermitUnload ? "beforeunload" : data.promptType.replace(/Check$/, "");
    session.events.push({ type: "dialog", kind, message: data.text });
    const ok = accepting || Boolean(data.inPermitUnload);
    return { ...data, ok, buttonNumClicked: ok ? 0 : 1, promptAborted: false };
  };
}

function answerPermissionPrompts() {
  browserWindow().ExtensionsUI.showPermissionsPrompt = async (_browser, strings) => {
    session.events.push({ type: "dialog", kind: "permission", message: strings.msgs.join(", ") });
    return accepting;
  };
}

let silent = new Set();

async function activity() {
  const asked = [...session.children].map(async ([actor, isExtensionProcess]) => {
    const name = isExtensionProcess ? "The extension" : "The host page";
    const mine = { name };
    silent.add(mine);
    try {
      return await askChild(actor, "activity", []);
    } catch (error) {
      if (error.name === "AbortError") return [];
      throw error;
    } finally {
      silent.delete(mine);
    }
  });
  const realms = (await Promise.all(asked)).flat();
  const waits = [...tabs.loadingTabs(), ...addon.backgroundWaits()];
  return [...realms, { context: "browser", state: { changes: session.reloads, waits } }];
}

async function askChildren(action, ...args) {
  const asked = [...session.children.keys()].map((actor) =>
    askChild(actor, action, args).catch((error) => {
      if (error.name === "AbortError") return [];
      throw error;
    }),
  );
  return (await Promise.all(asked)).flat();
}

const coverage = () => askChildren("coverage", session.addonId);

async function moveClock(step, total, dueAt) {
  setClockOffset(total);
  await askChildren("moveClock", step, total, dueAt);
}

function acceptDialogs(accept) {
  accepting = accept;
}

async function interrupt() {
  let answered = false;
  activity().finally(() => {
    answered = true;
  });
  await until(() => {
    for (const report of hangs) report.terminateScript();
    hangs.clear();
    return answered;
  });
}

async function reset() {
  await surfaces.closeSurface();
  await addon.uninstall();
  setClockOffset(0);
  await tabs.forgetBrowsing();
  // The next extension inherits these processes, and must not be blamed for one that is stuck.
  await activity();
  session.events.drain();
}

const actions = {
  ...addon,
  ...cookies,
  ...restart,
  ...menus,
  ...surfaces,
  ...tabs,
  ...triggers,
  change,
  start,
  activity,
  coverage,
  moveClock,
  webStorage,
  useViewport,
  reset,
  acceptDialogs,
  interrupt,
};

export async function answer(request) {
  const { action, args, milliseconds } = JSON.parse(request);
  silent = new Set();
  let timer;
  let isOver = false;
  const expired = new Promise((_resolve, reject) => {
    timer = setTimeout(() => reject(new Refusal("surface-not-responding", [...silent][0]?.name)), milliseconds);
  });
  const run = () => isOver || Promise.race([actions[action](...args), expired]);
  // A script that spins may be holding up a reload, and these two deal with such a script.
  const skipsTurn = action === "interrupt" || (action === "presence" && hangs.size > 0);
  let outcome;
  try {
    outcome = { value: await Promise.race([skipsTurn ? run() : inTurn(run), expired]) };
  } catch (error) {
    const ours = error instanceof Refusal;
    outcome = { code: ours ? error.code : "engine-error", message: ours ? error.message : `${error}\n${error.stack}` };
  }
  isOver = true;
  clearTimeout(timer);
  session.turn++;
  if (session.death) outcome = { code: "browser-died", message: session.death };
  return JSON.stringify({ ...outcome, events: session.events.drain() });
}
