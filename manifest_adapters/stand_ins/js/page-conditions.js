// Whether a tab meets a declarativeContent.PageStateMatcher.
globalThis[Symbol.for("stand-ins")]?.use((/** @type {Kit} */ kit) => {
  "use strict";

  const { runtime, scripting, bookmarks } = kit.chrome;
  const PORT = "stand-ins page changed";
  /** @type {Record<string, number>} */
  const DEFAULT_PORTS = { "http:": 80, "https:": 443, "ws:": 80, "wss:": 443, "ftp:": 21 };
  /** @type {Record<string, (text: string, part: string) => boolean>} */
  const COMPARISONS = {
    Contains: (text, part) => text.includes(part),
    Equals: (text, part) => text === part,
    Prefix: (text, part) => text.startsWith(part),
    Suffix: (text, part) => text.endsWith(part),
    // Chrome's patterns use RE2, which puts its flags inside the pattern.
    Matches(text, pattern) {
      const [, flags, source] = /^(?:\(\?([ims]+)\))?(.*)$/s.exec(pattern) ?? [];
      return new RegExp(source, flags).test(text);
    },
  };

  /** @param {string} address @param {UrlFilter} filter */
  function urlMatches(address, { schemes, ports, ...criteria }) {
    const url = Object.assign(new URL(address), { hash: "", username: "", password: "" });
    const port = Number(url.port) || DEFAULT_PORTS[url.protocol];
    /** @type {Record<string, string>} */
    const parts = {
      host: url.hostname,
      path: url.pathname,
      query: url.search.slice(1),
      url: url.href,
      originAndPath: url.href.split("?")[0],
    };
    /** @param {[string, string]} criterion */
    const meets = ([name, wanted]) => {
      const [, part, comparison] = /^(.+?)(Contains|Equals|Prefix|Suffix|Matches)$/.exec(name) ?? [];
      if (!(part in parts)) return false;
      // Chrome puts a dot before the host, so that ".foo" finds a whole label.
      const dotted = part === "host" && ["Contains", "Suffix"].includes(comparison);
      const text = dotted ? `.${parts.host}${comparison === "Contains" ? "." : ""}` : parts[part];
      return COMPARISONS[comparison](text, part === "query" ? wanted.replace(/^\?/, "") : wanted);
    };
    return (
      (schemes?.includes(url.protocol.slice(0, -1)) ?? true) &&
      (ports?.some((range) => port >= [range].flat()[0] && port <= [range].flat().at(-1)) ?? true) &&
      Object.entries(criteria).every((criterion) => criterion[1] == null || meets(criterion))
    );
  }

  // Runs in the tab. Returns the selectors that match a displayed element, and opens a port when that list changes.
  /** @param {string[]} selectors @param {string} port */
  function watchSelectors(selectors, port) {
    const find = () =>
      selectors.filter((selector) => [...document.querySelectorAll(selector)].some((each) => each.checkVisibility()));
    const found = find();
    const key = Symbol.for(port);
    /** @type {number | null} */
    let timer;
    const check = () => {
      timer = null;
      if (String(find()) === String(found)) return;
      observer.disconnect();
      browser.runtime.connect({ name: port });
    };
    const observer = new MutationObserver(() => {
      if (!timer) timer = setTimeout(check, 100);
    });
    globalThis[key]?.disconnect();
    globalThis[key] = observer;
    observer.observe(document, { subtree: true, childList: true, attributes: true });
    return found;
  }

  /** @param {Tab} tab @param {string[]} selectors @returns {Promise<string[]>} */
  async function selectorsIn(tab, selectors) {
    const injection = { target: { tabId: tab.id }, func: watchSelectors, args: [selectors, PORT] };
    // Firefox allows no injection into its own pages.
    const [frame] = await scripting.executeScript(injection).catch(() => []);
    return frame?.result ?? [];
  }

  kit.conditionsMet = async (tab, conditions) => {
    // Host permissions alone do not reveal the address of Firefox's own pages.
    const matchingUrl = conditions.filter(({ pageUrl }) => !pageUrl || (tab.url && urlMatches(tab.url, pageUrl)));
    const selectors = [...new Set(matchingUrl.flatMap(({ css }) => css ?? []))];
    const found = selectors.length ? await selectorsIn(tab, selectors) : [];
    const needsBookmarks = Boolean(tab.url) && matchingUrl.some(({ isBookmarked }) => isBookmarked != null);
    const bookmarked = needsBookmarks && (await bookmarks.search({ url: tab.url }).catch(() => [])).length > 0;
    return matchingUrl.filter(
      ({ css, isBookmarked }) =>
        (css ?? []).every((each) => found.includes(each)) && (isBookmarked ?? bookmarked) === bookmarked,
    );
  };

  if (!kit.settings.watchesSelectors) return;
  if (kit.isBackground) {
    runtime.onConnect.addListener((port) => {
      if (port.name !== PORT) return;
      kit.pageChanged(port.sender.tab.id);
      port.disconnect();
    });
  }
  kit.guardListeners(runtime.onConnect, (listener, [port]) => (port.name === PORT ? undefined : listener(port)));
});
