// Which of the extension's declarativeNetRequest rules act on a request. Firefox applies them, but does not report which.
globalThis[Symbol.for("stand-ins")]?.use((/** @type {Kit} */ kit) => {
  "use strict";

  const { declarativeNetRequest: api, runtime } = kit.chrome;
  if (!api || !kit.isBackground) return;
  const { fetch } = globalThis;
  const { getDynamicRules, getSessionRules, getEnabledRulesets, getDisabledRuleIds } = api;
  // At equal priority the first of these wins.
  const PRECEDENCE = ["allow", "allowAllRequests", "block", "upgradeScheme", "redirect", "modifyHeaders"];
  // Those that Firefox knows. It ignores the rest.
  const CONDITIONS =
    /^(urlFilter|regexFilter|isUrlFilterCaseSensitive|domainType|(excluded)?(initiatorDomains|requestDomains|resourceTypes|requestMethods|tabIds))$/i;
  /** @type {Record<string, string>} */
  const WILDCARDS = { "*": ".*", "^": "(?:[^\\w.%-]|$)" };

  /** @param {RequestRule["condition"]} condition */
  function patternOf({ urlFilter = "", regexFilter, isUrlFilterCaseSensitive }) {
    const [, start, middle, end] = /^(\|{0,2})(.*?)(\|?)$/s.exec(urlFilter ?? "") ?? [];
    const source = middle.replace(/[^\w]/g, (sign) => WILDCARDS[sign] ?? `\\${sign}`);
    const anchor = { "": "", "|": "^", "||": "^[^:]+://(?:[^/?#]*[.@])?" }[start];
    return new RegExp(regexFilter ?? anchor + source + (end && "$"), isUrlFilterCaseSensitive ? "" : "i");
  }

  /** @param {string} rulesetId @returns {Promise<Ruleset>} */
  async function staticRules(rulesetId) {
    const { path } = runtime.getManifest().declarative_net_request.rule_resources.find(({ id }) => id === rulesetId);
    const disabled = new Set(await getDisabledRuleIds({ rulesetId }));
    /** @type {RequestRule[]} */
    const rules = await (await fetch(new URL(path, runtime.getURL("")))).json();
    return [rulesetId, rules.filter(({ id, condition, action }) => condition && action && !disabled.has(id))];
  }

  async function load() {
    /** @type {Ruleset[]} */
    const sets = [
      ["_session", await getSessionRules()],
      ["_dynamic", await getDynamicRules()],
      ...(await Promise.all((await getEnabledRulesets()).map(staticRules))),
    ];
    /** @param {RequestRule} rule */
    const rank = ({ action }) => PRECEDENCE.indexOf(action.type);
    return sets
      .flatMap(([rulesetId, rules]) => rules.map((rule) => ({ ...rule, rulesetId, priority: rule.priority ?? 1 })))
      .sort((a, b) => b.priority - a.priority || rank(a) - rank(b));
  }

  /** @param {LoadedRule} rule @param {RequestDetails & { host: string, initiatorHost: string }} request */
  function applies(rule, request) {
    const { condition } = rule;
    for (const name of Object.keys(condition).filter((key) => condition[key] != null && !CONDITIONS.test(key))) {
      kit.reportLoss(name, `the rule with id ${rule.id} is applied and reported without its condition ${name}.`);
    }
    /** @type {<T>(included: T[] | undefined, excluded: T[] | undefined, has: (each: T) => boolean) => boolean} */
    const allows = (included, excluded, has) => (included?.some(has) ?? true) && !excluded?.some(has);
    /** @type {(value: unknown) => (each: unknown) => boolean} */
    const is = (value) => (each) => each === value;
    /** @type {(host: string) => (domain: string) => boolean} */
    const under = (host) => (domain) => `.${host}`.endsWith(`.${domain}`);
    const excludedTypes = condition.excludedResourceTypes ?? (condition.resourceTypes ? [] : ["main_frame"]);
    if (
      !allows(condition.resourceTypes, excludedTypes, is(request.type)) ||
      !allows(condition.requestDomains, condition.excludedRequestDomains, under(request.host)) ||
      !allows(condition.initiatorDomains, condition.excludedInitiatorDomains, under(request.initiatorHost)) ||
      !allows(condition.requestMethods, condition.excludedRequestMethods, is(request.method.toLowerCase())) ||
      !allows(condition.tabIds, condition.excludedTabIds, is(request.tabId)) ||
      (condition.domainType && request.thirdParty !== (condition.domainType === "thirdParty"))
    ) {
      return false;
    }
    rule.pattern ??= patternOf(condition);
    return rule.pattern.test(request.url);
  }

  /** @type {Promise<LoadedRule[]> | null} */
  let loaded = null;
  kit.services.requestRulesChanged = () => {
    loaded = null;
  };

  // `details` are webRequest's. `frameRule` is the allowAllRequests rule, if any, that allowed the page's own request.
  kit.rulesActingOn = async (details, frameRule) => {
    /** @param {string} [url] */
    const hostOf = (url) => (url ? new URL(url).hostname : "");
    const request = { ...details, host: hostOf(details.url), initiatorHost: hostOf(details.originUrl) };
    loaded ??= load();
    const matching = (await loaded).filter(
      (rule) => rule.priority > (frameRule?.priority ?? 0) && applies(rule, request),
    );
    const decisive = matching.find(({ action }) => action.type !== "modifyHeaders");
    if (decisive && !decisive.action.type.startsWith("allow")) return [decisive];
    const modifying = matching.filter(({ priority }) => priority > (decisive?.priority ?? 0));
    return modifying.length || !decisive ? modifying : [decisive];
  };
});
