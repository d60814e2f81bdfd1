// Stands first in a replayed page. What a test or the page has stored since is kept.
for (const [key, value] of Object.entries(JSON.parse("__ITEMS__"))) {
  if (localStorage.getItem(key) === null) localStorage.setItem(key, value);
}
document.currentScript?.remove();
