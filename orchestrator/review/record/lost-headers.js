// Runs in guarded.html. The names of the headers that did not reach the browser, or that no longer protect the page.
// biome-ignore lint/correctness/noUnusedVariables: TryHeaders appends its call.
async function lostHeaders(names) {
  const lost = new Set();
  if (location.pathname !== "/parts/guarded") return "[]";
  if (document.documentElement.dataset.inlineScript) lost.add("content-security-policy");
  if (document.querySelector("iframe")?.contentDocument?.getElementById("framed")) lost.add("x-frame-options");
  const reply = await fetch(location.href).catch(() => null);
  if (reply?.headers.has("x-guarded")) for (const name of names) if (!reply.headers.has(name)) lost.add(name);
  return JSON.stringify([...lost]);
}
