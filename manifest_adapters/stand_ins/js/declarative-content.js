// chrome.declarativeContent: the background keeps the rules, and applies them to each tab whenever it changes.
globalThis[Symbol.for("stand-ins")]?.use((kit) => {
  "use strict";

  const { chrome } = kit;
  const { action, tabs, runtime, bookmarks } = chrome;
  if (!tabs) return;
  const NAMESPACE = "declarativeContent";
  const SHAPES = {
    PageStateMatcher: { pageUrl: "object", css: "object", isBookmarked: "boolean" },
    ShowAction: {},
    ShowPageAction: {},
    SetIcon: { imageData: "object" },
  };

  function typeNamed(name) {
    return class {
      constructor(details = {}) {
        const { path, ...checked } = details;
        kit.located(() => kit.expect(`${NAMESPACE}.${name}`, name === "SetIcon" ? checked : details, SHAPES[name]));
        const instanceType = `${NAMESPACE}.${name.replace("ShowPage", "Show")}`;
        Object.assign(this, details, { instanceType });
      }
    };
  }

  function check(rule) {
    const shape = { id: "string", tags: "object", conditions: "object!", actions: "object!", priority: "number" };
    kit.expect("events.addRules", rule, shape);
    for (const selector of rule.conditions.flatMap(({ css }) => css ?? [])) {
      document.createDocumentFragment().querySelector(selector);
    }
  }

  chrome.declarativeContent = {
    ...Object.fromEntries(Object.keys(SHAPES).map((name) => [name, typeNamed(name)])),
    onPageChanged: kit.methods(`${NAMESPACE}.onPageChanged`, {
      addRules(rules) {
        rules.forEach(check);
        return kit.inBackground("addRules", rules);
      },
      removeRules: (ids) => kit.inBackground("removeRules", ids),
      getRules: (ids) => kit.inBackground("getRules", ids),
    }),
  };
  if (!kit.isBackground) return;

  let rules = [];
  // The tabs whose button a rule has enabled, and those whose icon one has set.
  let changed = { shown: new Set(), icons: new Set() };
  const addedSinceWaking = new WeakSet();
  const load = async () => {
    rules = (await kit.recall("pageRules")) ?? rules;
    changed = (await kit.recall("changedTabs")) ?? changed;
  };
  const inTurn = kit.queue(load().catch(reportError));
  // A tab may be slow to answer for its selectors, which must hold up neither the rules nor the other tabs.
  const latestLook = new Map();

  async function applyTo(tabId) {
    const look = Symbol();
    latestLook.set(tabId, look);
    const tab = await tabs.get(tabId);
    const conditions = rules.flatMap((rule) => rule.conditions);
    const met = await kit.conditionsMet(tab, conditions);
    const enabledElsewhere = await action.isEnabled({});
    if (latestLook.get(tabId) !== look) return;
    latestLook.delete(tabId);
    const actions = rules
      .filter((rule) => rule.conditions.some((condition) => met.includes(condition)))
      .sort((a, b) => a.priority - b.priority)
      .flatMap((rule) => rule.actions);
    const shows = actions.some(({ instanceType }) => instanceType.endsWith("ShowAction"));
    const icon = actions.findLast(({ instanceType }) => instanceType.endsWith("SetIcon"));
    const wasShown = changed.shown.delete(tabId);
    const hadIcon = changed.icons.delete(tabId);
    if (shows) changed.shown.add(tabId);
    if (icon) changed.icons.add(tabId);
    await Promise.all([
      (shows || wasShown) && action[shows || enabledElsewhere ? "enable" : "disable"](tabId),
      (icon || hadIcon) && action.setIcon({ tabId, imageData: icon?.imageData, path: icon?.path }),
      (shows !== wasShown || Boolean(icon) !== hadIcon) && kit.remember("changedTabs", changed),
    ]);
  }

  // A tab may close at any step.
  const applyIfOpen = (tabId) =>
    applyTo(tabId).catch((error) => /Invalid tab ID/.test(error.message) || reportError(error));
  const applyToAll = async () => action && (await tabs.query({})).forEach(({ id }) => void applyIfOpen(id));
  kit.pageChanged = (tabId) => void inTurn(() => void (action && applyIfOpen(tabId)));

  async function replaceRules(next) {
    rules = next;
    await kit.remember("pageRules", rules);
    await applyToAll();
  }

  function refuseUnusable({ conditions, actions }) {
    if (conditions.some(({ instanceType }) => instanceType !== `${NAMESPACE}.PageStateMatcher`)) {
      throw new Error("Expected a condition of type declarativeContent.PageStateMatcher");
    }
    if (!bookmarks && conditions.some(({ isBookmarked }) => isBookmarked != null)) {
      throw new Error("Property 'isBookmarked' requires 'bookmarks' permission");
    }
    for (const { instanceType } of actions) {
      if (!/\.(ShowAction|SetIcon)$/.test(instanceType)) throw new Error("An action has an invalid instanceType");
      if (!action) throw new Error(`Can't use ${instanceType} without an action`);
    }
  }

  Object.assign(kit.services, {
    addRules: (added) =>
      inTurn(async () => {
        const ids = new Set(rules.map(({ id }) => id));
        for (const rule of added) {
          refuseUnusable(rule);
          if (ids.has(rule.id)) throw new Error(`Id ${rule.id} was used multiple times.`);
          for (let number = 0; rule.id == null; number++) if (!ids.has(`_${number}_`)) rule.id = `_${number}_`;
          rule.priority ??= 100;
          ids.add(rule.id);
          addedSinceWaking.add(rule);
        }
        await replaceRules([...rules, ...added]);
        return added;
      }),
    removeRules: (ids) => inTurn(() => replaceRules(ids ? rules.filter(({ id }) => !ids.includes(id)) : [])),
    getRules: (ids) => inTurn(() => rules.filter(({ id }) => ids?.includes(id) ?? true)),
  });

  tabs.onUpdated.addListener(kit.pageChanged, { properties: ["url", "status"] });
  for (const event of [runtime.onStartup, bookmarks?.onCreated, bookmarks?.onRemoved]) {
    event?.addListener(() => void inTurn(applyToAll));
  }
  // Chrome discards the rules of the version before.
  runtime.onInstalled.addListener(({ reason }) => {
    if (reason !== "browser_update") inTurn(() => replaceRules(rules.filter((rule) => addedSinceWaking.has(rule))));
  });
});
