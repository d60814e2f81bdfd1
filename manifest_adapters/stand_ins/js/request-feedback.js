// declarativeNetRequest's reports of what it did: onRuleMatchedDebug, getMatchedRules and the count on the badge.
globalThis[Symbol.for("stand-ins")]?.use((/** @type {Kit} */ kit) => {
  "use strict";

  const { declarativeNetRequest: api, webRequest, action, runtime } = kit.chrome;
  if (!api) return;
  const NAMESPACE = "declarativeNetRequest";
  const MATCH_LIFETIME_MS = 5 * 60_000;
  const MAX_MATCHES = 1000;

  const [onRuleMatchedDebug, ruleMatched] = kit.event(`${NAMESPACE}.onRuleMatchedDebug`);
  const channel = new BroadcastChannel("stand-ins request feedback");
  channel.onmessage = ({ data }) => ruleMatched(data);
  if (runtime.getManifest().permissions.includes("declarativeNetRequestFeedback")) {
    api.onRuleMatchedDebug = onRuleMatchedDebug;
  }
  Object.assign(
    api,
    kit.methods(NAMESPACE, {
      getMatchedRules(filter) {
        kit.checkShape(`${NAMESPACE}.getMatchedRules`, filter ?? {}, { tabId: "number", minTimeStamp: "number" });
        return kit.inBackground("matchedRules", filter ?? {});
      },
      setExtensionActionOptions(options) {
        const shape = { displayActionCountAsBadgeText: "boolean", tabUpdate: "object" };
        kit.checkShape(`${NAMESPACE}.setExtensionActionOptions`, options, shape);
        return kit.inBackground("setCountOptions", options);
      },
    }),
  );

  for (const name of ["updateDynamicRules", "updateSessionRules", "updateEnabledRulesets", "updateStaticRules"]) {
    const update = api[name];
    const changed = () => void kit.inBackground("requestRulesChanged").catch(() => {});
    api[name] = (...args) => {
      const callback = typeof args.at(-1) === "function" && args.pop();
      if (!callback) return kit.withCallerLine(() => kit.forward(update, args).finally(changed));
      kit.withCallerLine(() => kit.forward(update, [...args, () => callback(changed())]));
    };
  }
  if (!kit.isBackground) return;

  // `counts` and `allowedBy` are keyed by tab, and describe the tab's current page.
  /** @type {RequestFeedback} */
  let state = { matches: [], showsCount: false, counts: new Map(), allowedBy: new Map() };
  const load = async () => {
    state = (await kit.readState("requestFeedback")) ?? state;
  };
  const enqueue = kit.queue(load().catch(reportError));
  let isSaveDue = false;
  function save() {
    if (isSaveDue) return;
    isSaveDue = true;
    setTimeout(() => {
      isSaveDue = false;
      kit.writeState("requestFeedback", state);
    }, 100);
  }

  /** @param {number} tabId */
  function showCount(tabId) {
    const count = state.showsCount && state.counts.get(tabId);
    // The tab may have closed.
    return action?.setBadgeText({ tabId, text: count ? String(count) : null }).catch(() => {});
  }

  /** @param {number} tabId @param {number} increment */
  function count(tabId, increment) {
    state.counts.set(tabId, Math.max((state.counts.get(tabId) ?? 0) + increment, 0));
    if (state.showsCount) showCount(tabId);
  }

  /** @param {RequestDetails} details */
  async function recordRequest(details) {
    const { tabId, type, timeStamp, url, method, frameId, parentFrameId, requestId, originUrl } = details;
    if (type === "main_frame") for (const byTab of [state.counts, state.allowedBy]) byTab.delete(tabId);
    const rules = await kit.rulesActingOn(details, state.allowedBy.get(tabId));
    for (const { id: ruleId, rulesetId, action, priority } of rules) {
      const rule = { ruleId, rulesetId };
      const initiator = originUrl && { initiator: new URL(originUrl).origin };
      const info = { rule, request: { tabId, type, url, method, frameId, parentFrameId, requestId, ...initiator } };
      ruleMatched(info);
      channel.postMessage(info);
      if (action.type === "allowAllRequests" && type === "main_frame") state.allowedBy.set(tabId, { priority });
      if (!action.type.startsWith("allow") && tabId >= 0) count(tabId, 1);
      state.matches = [...state.matches.slice(1 - MAX_MATCHES), { rule, tabId, timeStamp }];
    }
    if (rules.length) save();
  }
  webRequest.onBeforeRequest.addListener((details) => void enqueue(() => recordRequest(details)).catch(reportError), {
    urls: ["<all_urls>"],
  });
  // Firefox clears a tab's badge when the next page arrives, which is after its request was counted.
  kit.chrome.tabs.onUpdated.addListener(
    (tabId) => void enqueue(() => state.showsCount && state.counts.has(tabId) && showCount(tabId)),
    { properties: ["status"] },
  );
  kit.chrome.tabs.onRemoved.addListener((tabId) => {
    enqueue(() => {
      for (const byTab of [state.counts, state.allowedBy]) byTab.delete(tabId);
      state.matches = state.matches.map((match) => (match.tabId === tabId ? { ...match, tabId: -1 } : match));
      save();
    });
  });
  // Tab ids from before the browser restarted are no longer valid.
  runtime.onStartup.addListener(() => {
    enqueue(() => Object.assign(state, { matches: [], counts: new Map(), allowedBy: new Map() }));
  });

  kit.addServices({
    matchedRules: ({ tabId, minTimeStamp }) =>
      enqueue(() => ({
        rulesMatchedInfo: state.matches
          .filter((match) => match.tabId >= 0 || match.timeStamp > Date.now() - MATCH_LIFETIME_MS)
          .filter((match) => match.tabId === (tabId ?? match.tabId) && match.timeStamp >= (minTimeStamp ?? 0)),
      })),
    setCountOptions: ({ displayActionCountAsBadgeText: showsCount, tabUpdate }) =>
      enqueue(async () => {
        if (showsCount != null && showsCount !== state.showsCount) {
          state.showsCount = showsCount;
          await Promise.all([...state.counts.keys()].map(showCount));
        }
        if (tabUpdate && !state.showsCount) {
          throw new Error("Cannot increment action count unless displaying action count as badge text.");
        }
        if (tabUpdate) count(tabUpdate.tabId, tabUpdate.increment);
        save();
      }),
  });
});
