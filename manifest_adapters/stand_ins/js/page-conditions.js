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

  const CRITERION = /^(?:(host|path|query|url)(Contains|Equals|Prefix|Suffix)|(url|originAndPath)(Matches))$/;

  // An IP address as its bits. The URL parser has already written it in its one form. Null for a name.
  /** @param {string} host */
  function bitsOf(host) {
    const binary = (parts, radix, width) => parts.map((part) => parseInt(part, radix).toString(2).padStart(width, "0"));
    if (/^\d+(\.\d+){3}$/.test(host)) return binary(host.split("."), 10, 8).join("");
    if (!host.startsWith("[")) return null;
    const [head, tail] = host
      .slice(1, -1)
      .split("::")
      .map((half) => binary(half ? half.split(":") : [], 16, 16).join(""));
    return head + (tail ?? "").padStart(128 - head.length, "0");
  }

  /** @param {string} block */
  function blockOf(block) {
    const [, address, length] = /^(.+)\/(\d+)$/.exec(block) ?? [];
    const url = address && URL.parse(`http://${address.includes(":") ? `[${address}]` : address}/`);
    const bits = url && bitsOf(url.hostname);
    if (!bits || Number(length) > bits.length) throw new Error("Invalid CIDR block in UrlFilter.");
    return { size: bits.length, prefix: bits.slice(0, Number(length)) };
  }

  /** @param {UrlFilter} filter */
  kit.checkUrlFilter = ({ schemes, ports, cidrBlocks, ...criteria }) => {
    const unknown = Object.keys(criteria).find((name) => !CRITERION.test(name));
    if (unknown) throw new TypeError(`Error at property 'pageUrl': Unexpected property: '${unknown}'.`);
    cidrBlocks?.forEach(blockOf);
  };

  /** @param {string} address @param {UrlFilter} filter */
  function urlMatches(address, { schemes, ports, cidrBlocks, ...criteria }) {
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
      const [, part, comparison] = CRITERION.exec(name).filter(Boolean);
      // Chrome puts a dot before the host, so that ".foo" finds a whole label.
      const dotted = part === "host" && ["Contains", "Suffix"].includes(comparison);
      const text = dotted ? `.${parts.host}${comparison === "Contains" ? "." : ""}` : parts[part];
      return COMPARISONS[comparison](text, part === "query" ? wanted.replace(/^\?/, "") : wanted);
    };
    const bits = bitsOf(url.hostname);
    const isInBlock = ({ size, prefix }) => bits?.length === size && bits.startsWith(prefix);
    return (
      (!cidrBlocks?.length || cidrBlocks.map(blockOf).some(isInBlock)) &&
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
    const [frame] = await scripting.executeScript(injection).catch((error) => {
      // Firefox allows no injection into its own pages, and a page may go away meanwhile.
      if (
        /Missing host permission|Frame not found|Invalid tab|No window matching|Actor .* destroyed/.test(error.message)
      )
        return [];
      throw error;
    });
    if (frame?.error) throw frame.error;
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
