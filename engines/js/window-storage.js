// The web storage of the page in which this runs. web-storage.js is joined to this file.
// biome-ignore-all lint/correctness/noUndeclaredVariables: the files are joined.
// biome-ignore lint/correctness/noUnusedVariables: page_scripts.py appends its own call.
function webStorage() {
  return readWebStorage({
    localstorage: itemsOf(localStorage),
    databases: () => indexedDB.databases(),
    open: (name) => indexedDB.open(name),
    setTimeout,
  });
}
