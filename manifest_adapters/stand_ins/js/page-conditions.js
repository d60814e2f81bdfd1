// Whether a tab meets a declarativeContent.PageStateMatcher.
globalThis[Symbol.for("stand-ins")]?.use((kit) => {
  "use strict";

  const { runtime, scripting, bookmarks } = kit.chrome;
  const PORT = "stand-ins page changed";
  const DEFAULT_PORTS = { "http:": 80, "https:": 443, "ws:": 80, "wss:": 443, "ftp:": 21 };
  const COMPARISONS = {
    Contains: (text, part) => text.includes(part),
    Equals: (text, part) => text === part,
    Prefix: (text, part) => text.startsWith(part),
    Suffix: (text, part) => text.endsWith(part),
    // Chrome's patterns are RE2's, which gives its flags inside the pattern.
    Matches(text, pattern) {
      const [, flags, source] = /^(?:\(\?([ims]+)\))?(.*)$/s.exec(pattern);
      return new RegExp(source, flags).test(text);
    },
  };

  function urlMatches(address, { schemes, ports, ...criteria }) {
    const url = Object.assign(new URL(address), { hash: "", username: "", password: "" });
    const port = Number(url.port) || DEFAULT_PORTS[url.protocol];
    const parts = {
      host: url.hostname,
      path: url.pathname,
      query: url.search.slice(1),
      url: url.href,
      originAndPath: url.href.split("?")[0],
    };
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

  // Runs in the tab. Gives the selectors that a displayed element matches, and calls back when that has changed.
  function watchSelectors(selectors, port) {
    const find = () =>
      selectors.filter((selector) => [...document.querySelectorAll(selector)].some((each) => each.checkVisibility()));
    const found = find();
    const key = Symbol.for(port);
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

  async function selectorsIn(tab, selectors) {
    const injection = { target: { tabId: tab.id }, func: watchSelectors, args: [selectors, PORT] };
    // Firefox lets no extension into its own pages.
    const [frame] = await scripting.executeScript(injection).catch(() => []);
    return frame?.result ?? [];
  }

  kit.conditionsMet = async (tab, conditions) => {
    // Host permissions alone do not show the address of Firefox's own pages.
    const atUrl = conditions.filter(({ pageUrl }) => !pageUrl || (tab.url && urlMatches(tab.url, pageUrl)));
    const selectors = [...new Set(atUrl.flatMap(({ css }) => css ?? []))];
    const found = selectors.length ? await selectorsIn(tab, selectors) : [];
    const asksBookmarks = Boolean(tab.url) && atUrl.some(({ isBookmarked }) => isBookmarked != null);
    const saved = asksBookmarks && (await bookmarks.search({ url: tab.url }).catch(() => [])).length > 0;
    return atUrl.filter(
      ({ css, isBookmarked }) => (css ?? []).every((each) => found.includes(each)) && (isBookmarked ?? saved) === saved,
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
  kit.gate(runtime.onConnect, (listener, [port]) => (port.name === PORT ? undefined : listener(port)));
});
