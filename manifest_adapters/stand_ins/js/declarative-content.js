// chrome.declarativeContent: the background keeps the rules, and applies them to each tab whenever it changes.
globalThis[Symbol.for("stand-ins")]?.use((/** @type {Kit} */ kit) => {
  "use strict";

  const { chrome } = kit;
  const { action, tabs, runtime, bookmarks } = chrome;
  if (!tabs) return;
  const NAMESPACE = "declarativeContent";
  /** @type {Record<string, Shape>} */
  const SHAPES = {
    PageStateMatcher: { pageUrl: "object", css: "object", isBookmarked: "boolean" },
    ShowAction: {},
    ShowPageAction: {},
    SetIcon: { imageData: "object" },
  };

  /** @param {string} name */
  function classNamed(name) {
    return class {
      /** @param {Record<string, unknown>} [details] */
      constructor(details = {}) {
        const { path, ...checked } = details;
        kit.withCallerLine(() =>
          kit.checkShape(`${NAMESPACE}.${name}`, name === "SetIcon" ? checked : details, SHAPES[name]),
        );
        if (details.pageUrl) kit.withCallerLine(() => kit.checkUrlFilter(details.pageUrl));
        const instanceType = `${NAMESPACE}.${name.replace("ShowPage", "Show")}`;
        Object.assign(this, details, { instanceType });
      }
    };
  }

  /** @param {PageRule} rule */
  function check(rule) {
    const shape = { id: "string", tags: "object", conditions: "object!", actions: "object!", priority: "number" };
    kit.checkShape("events.addRules", rule, shape);
    for (const { pageUrl } of rule.conditions) if (pageUrl) kit.checkUrlFilter(pageUrl);
    for (const selector of rule.conditions.flatMap(({ css }) => css ?? [])) {
      document.createDocumentFragment().querySelector(selector);
    }
  }

  chrome.declarativeContent = {
    ...Object.fromEntries(Object.keys(SHAPES).map((name) => [name, classNamed(name)])),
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

  /** @type {PageRule[]} */
  let rules = [];
  // The tabs whose button a rule has enabled, and those whose icon one has set.
  /** @type {{ shown: Set<number>, icons: Set<number> }} */
  let changed = { shown: new Set(), icons: new Set() };
  const addedSinceStart = new WeakSet();
  const load = async () => {
    rules = (await kit.readState("pageRules")) ?? rules;
    changed = (await kit.readState("changedTabs")) ?? changed;
  };
  const enqueue = kit.queue(load().catch(reportError));
  // Matching selectors in a tab can be slow, and must not delay changes to the rules, or other tabs.
  const latestRun = new Map();

  /** @param {number} tabId */
  async function applyTo(tabId) {
    const run = Symbol();
    latestRun.set(tabId, run);
    const tab = await tabs.get(tabId);
    const conditions = rules.flatMap((rule) => rule.conditions);
    const met = await kit.conditionsMet(tab, conditions);
    const enabledElsewhere = await action.isEnabled({});
    if (latestRun.get(tabId) !== run) return;
    latestRun.delete(tabId);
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
      (shows !== wasShown || Boolean(icon) !== hadIcon) && kit.writeState("changedTabs", changed),
    ]);
  }

  // A tab may close at any step.
  /** @param {number} tabId */
  const applyIfOpen = (tabId) =>
    applyTo(tabId).catch((error) => /Invalid tab ID/.test(error.message) || reportError(error));
  const applyToAll = async () => action && (await tabs.query({})).forEach(({ id }) => void applyIfOpen(id));
  kit.pageChanged = (tabId) => void enqueue(() => void (action && applyIfOpen(tabId)));

  /** @param {PageRule[]} next */
  async function replaceRules(next) {
    rules = next;
    await kit.writeState("pageRules", rules);
    await applyToAll();
  }

  /** @param {PageRule} rule */
  function checkUsable({ conditions, actions }) {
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

  kit.addServices({
    addRules: (added) =>
      enqueue(async () => {
        const ids = new Set(rules.map(({ id }) => id));
        for (const rule of added) {
          checkUsable(rule);
          if (ids.has(rule.id)) throw new Error(`Id ${rule.id} was used multiple times.`);
          for (let number = 0; rule.id == null; number++) if (!ids.has(`_${number}_`)) rule.id = `_${number}_`;
          rule.priority ??= 100;
          ids.add(rule.id);
          addedSinceStart.add(rule);
        }
        await replaceRules([...rules, ...added]);
        return added;
      }),
    removeRules: (ids) => enqueue(() => replaceRules(ids ? rules.filter(({ id }) => !ids.includes(id)) : [])),
    getRules: (ids) => enqueue(() => rules.filter(({ id }) => ids?.includes(id) ?? true)),
  });

  tabs.onUpdated.addListener(kit.pageChanged, { properties: ["url", "status"] });
  for (const event of [runtime.onStartup, bookmarks?.onCreated, bookmarks?.onRemoved]) {
    event?.addListener(() => void enqueue(applyToAll));
  }
  // Chrome discards the previous version's rules.
  runtime.onInstalled.addListener(({ reason }) => {
    if (reason !== "browser_update") enqueue(() => replaceRules(rules.filter((rule) => addedSinceStart.has(rule))));
  });
});
