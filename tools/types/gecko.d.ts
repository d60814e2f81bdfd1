// Gecko's privileged globals. Mozilla publishes no types for them, so the tests in real browsers check their use.
declare var BrowsingContext: Untyped;
declare var Cc: Untyped;
declare var ChromeUtils: Untyped;
declare var Ci: Untyped;
declare var Components: Untyped;
declare var Cr: Untyped;
declare var Cu: Untyped;
declare var Debugger: Untyped;
declare var IOUtils: Untyped;
declare var JSProcessActorChild: Untyped;
declare var JSProcessActorParent: Untyped;
declare var PathUtils: Untyped;
declare var PromiseDebugging: Untyped;
declare var Services: Untyped;
declare var MatchPattern: Untyped;
declare var StructuredCloneHolder: Untyped;
declare var WebExtensionPolicy: Untyped;
declare var WindowGlobalChild: Untyped;

interface Window {
  gBrowserInit: Untyped;
}

// From engines/js/stand-ins.js, which is joined to the script that calls it.
declare function watchStandIns(start: AnyFunction, setForwarding: AnyFunction): void;
