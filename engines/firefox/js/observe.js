// Hooks each way in which the extension's code comes to run in a child process.
import { watchConsole, watchSilencing } from "./console.js";
import {
  begin,
  countMessage,
  keepAsyncStacks,
  loopsIn,
  placeIn,
  placeOfError,
  realmFor,
  realms,
  report,
  watch,
} from "./realms.js";
import { countIn } from "./coverage.js";
import { watchLateReplies } from "./late-replies.js";
import { watchOwnFiles } from "./own-files.js";
import { gecko } from "./support.js";
import { traceCalls, traceStandIns } from "./trace.js";
import { watchWorkers } from "./workers.js";

const isOurs = (extension) => WebExtensionPolicy.getByID(extension.id)?.temporarilyInstalled;

function watchPage(window, extension, view) {
  const realm = realmFor(window, extension, view);
  watch(realm, window);
  traceStandIns(realm, window);
  watchSilencing(realm, window);
}

function watchPages() {
  const { ExtensionPageChild } = gecko("ExtensionPageChild");
  const { initExtensionContext } = ExtensionPageChild;
  ExtensionPageChild.initExtensionContext = function (extension, window) {
    initExtensionContext.call(this, extension, window);
    if (!isOurs(extension)) return;
    const context = this.extensionContexts.get(window.windowGlobalChild.innerWindowId);
    watchPage(window, extension, context.isBackgroundContext && window === window.top ? "background" : "page");
  };
}

// One in a frame of a web page may run in that page's process, where Firefox sets it up as it does a content script.
function watchFramedPages() {
  const { ExtensionContent } = gecko("ExtensionContent");
  const { initExtensionContext } = ExtensionContent;
  ExtensionContent.initExtensionContext = function (extension, window) {
    initExtensionContext.call(this, extension, window);
    if (isOurs(extension)) watchPage(window, extension, "page");
  };
}

// A popup or sidebar holds a blank document for a moment. By chance it gets `match_about_blank` scripts, with no tab.
const isFirefoxsOwnBlank = (window) =>
  WebExtensionPolicy.isExtensionProcess && window === window.top && window.location.href === "about:blank";

function watchContentScripts() {
  const { contentScripts } = gecko("ExtensionContent").ExtensionContent;
  // The class that injects scripts is private, so it is reached through its first instance.
  contentScripts.get = function (matcher) {
    delete this.get;
    const script = this.get(matcher);
    const prototype = Object.getPrototypeOf(script);
    const { inject, injectInto } = prototype;
    // A script for `document_idle` waits here, before it has a realm.
    prototype.injectInto = function (window, ...rest) {
      if (isOurs(this.extension) && isFirefoxsOwnBlank(window)) return Promise.resolve();
      const injected = injectInto.call(this, window, ...rest);
      if (isOurs(this.extension)) {
        const end = begin(realmFor(window, this.extension, "guest"), "content script");
        injected.then(end, end);
      }
      return injected;
    };
    prototype.inject = function (context, reportExceptions = true) {
      if (!isOurs(this.extension) || !context.contentWindow) return inject.call(this, context, reportExceptions);
      const realm = realmFor(context.contentWindow, this.extension, "guest");
      if (!realm.globals.size) {
        watchScriptElements(realm, context.contentWindow);
        if (this.extension.manifest.web_accessible_resources?.length) countIn(realm, context.contentWindow);
      }
      const files = this.js.length ? this.js : (this.matcher.jsExecuteScriptSources ?? []).map(({ file }) => file);
      if (this.world === "MAIN") realm.mainWorldFiles = [...(realm.mainWorldFiles ?? []), ...files];
      watch(realm, this.world === "MAIN" ? context.contentWindow : context.cloneScope);
      const injected = inject.call(this, context, reportExceptions);
      const end = begin(realm, "content script");
      injected.then(end, (error) => {
        end();
        // `scripting.executeScript` resolves even when the script threw, and Firefox reports that nowhere.
        const unloaded = /^Unable to load script/.test(error?.message);
        if (reportExceptions ? unloaded : this.extension.manifestVersion > 2 && !unloaded) reportThrown(realm, error);
      });
      return injected;
    };
    return script;
  };
}

// One that is not web-accessible fails with no report that names the extension.
function watchScriptElements(realm, window) {
  const onError = ({ target }) => {
    if (target.localName !== "script" || !target.src.startsWith(realm.base)) return;
    const message = `Loading failed for the <script> with source “${target.src}”.`;
    report(realm, { type: "error", message, category: "Script Loader", warning: false });
  };
  window.addEventListener("error", onError, true);
}

// Firefox consumes the promise that a listener returns, so an async listener's error is never "unhandled".
function watchListeners() {
  const { ChildAPIManager } = gecko("ExtensionChild");
  const { recvRunListener } = ChildAPIManager.prototype;
  ChildAPIManager.prototype.recvRunListener = function (data) {
    const realm = realms.get(this.context.innerWindowID);
    if (realm?.addonId !== this.context.extension.id) return recvRunListener.call(this, data);
    if (/^storage\..*onChanged$/.test(data.path)) for (const loops of loopsIn(realm)) loops.hearEvent();
    const outcome = recvRunListener.call(this, data);
    outcome?.catch((error) => reportThrown(realm, error));
    if (realm.view === "background") report(realm, { type: "heard", name: data.path });
    return outcome;
  };
}

function watchMessages() {
  const { prototype } = gecko("ConduitsChild").ConduitsChild;
  const { receiveMessage } = prototype;
  prototype.receiveMessage = function (message) {
    countMessage();
    return receiveMessage.call(this, message);
  };
}

// What Firefox logs here has not been thrown, and the call goes on.
function watchLoggedErrors() {
  const { BaseContext } = gecko("ExtensionCommon").ExtensionCommon;
  BaseContext.prototype.logError = function (error) {
    const realm = realms.get(this.innerWindowID);
    if (!realm) return Cu.reportError(error);
    const message = String(error?.message ?? error);
    report(realm, { type: "error", message, category: "logged", warning: false, ...placeIn(realm, this.getCaller()) });
  };
  // So is its remark on a call's arguments, such as a deprecation. That class is private too.
  const checking = Object.getPrototypeOf(gecko("Schemas").Schemas.paramsValidationContexts.get({ manifestVersion: 3 }));
  const { logError } = checking;
  checking.logError = function (error) {
    const { context } = this.params;
    return context instanceof BaseContext ? context.logError(error) : logError.call(this, error);
  };
}

function reportThrown(realm, error) {
  const where = placeOfError(realm, error);
  // What a listener returned could not be sent on, which matters only to events that use the value.
  if (error?.name === "DataCloneError" && !where) return;
  const message = /^Unable to load script/.test(error?.message) ? error.message : String(error);
  report(realm, { type: "error", message, category: "content javascript", warning: false, ...where });
}

let isObserving = false;

export function observe() {
  if (isObserving) return;
  isObserving = true;
  // The host page too: its stacks tell its errors from a content script's.
  Services.obs.addObserver(keepAsyncStacks, "content-document-global-created");
  watchPages();
  watchFramedPages();
  watchContentScripts();
  watchListeners();
  watchMessages();
  watchLateReplies();
  watchLoggedErrors();
  watchWorkers((id, url) => realms.has(id) && (realms.get(id).view !== "guest" || url.includes(realms.get(id).base)));
  watchOwnFiles();
  traceCalls();
  watchConsole();
}
