// Starts engines/js/selector-calls.js in a content script's global, in a browser that was started for that.
const IS_ON = "orchestrator.traceSelectors";

export function traceSelectorsIn(realm, global, report) {
  if (realm.view !== "guest" || !Services.prefs.getBoolPref(IS_ON, false)) return;
  const send = (rows) => {
    // Firefox hides the names of scripts that run in the page's own world.
    const files = [...new Set(realm.mainWorldFiles)];
    const named = files.length === 1 ? rows.replaceAll('"<anonymous code>', () => `"${files[0]}`) : rows;
    report(realm, { type: "selectors", rows: named });
  };
  // The script takes this function off the global again.
  Cu.exportFunction(send, global, { defineAs: "orchestratorSelectors" });
  Services.scriptloader.loadSubScript("resource://orchestrator/selector-calls.js", global);
}
