// Firefox's cookies, in the form of engines/cookies.py.
const YEAR = 365 * 86_400_000;

export const cookies = () =>
  Services.cookies.cookies.map((one) => ({
    domain: one.host,
    path: one.path,
    name: one.name,
    value: one.value,
    secure: one.isSecure,
    http_only: one.isHttpOnly,
    persistent: !one.isSession,
  }));

// Returns whether Firefox took it. It may throw for one that it refuses, or only leave it out.
export function setCookie(
  { domain, path, name, value, secure, http_only: httpOnly = false, persistent = false },
  sameSite,
) {
  const scheme = secure ? Ci.nsICookie.SCHEME_HTTPS : Ci.nsICookie.SCHEME_HTTP;
  const site = Ci.nsICookie[`SAMESITE_${sameSite.toUpperCase()}`];
  // Older versions read the expiry as seconds, which is later still.
  const expiry = Date.now() + YEAR;
  try {
    Services.cookies.add(domain, path, name, value, secure, httpOnly, !persistent, expiry, {}, site, scheme);
  } catch (error) {
    if (error.name !== "NS_ERROR_ILLEGAL_VALUE") throw error;
  }
  return cookies().some((one) => one.domain === domain && one.name === name && one.value === value);
}

export function removeCookie({ domain, path, name }) {
  for (const one of Services.cookies.cookies) {
    if (one.host === domain && one.path === path && one.name === name)
      Services.cookies.remove(domain, name, path, one.originAttributes);
  }
}
