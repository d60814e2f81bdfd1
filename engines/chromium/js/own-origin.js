// The web storage of the extension's own origin, read in our hidden page there. web-storage.js is joined to this file.
// biome-ignore-all lint/correctness/noUndeclaredVariables: the files are joined.
// biome-ignore lint/correctness/noUnusedVariables: helpers.py appends its own call.
function webStorage() {
  return readWebStorage({
    localstorage: itemsOf(localStorage),
    databases: () => indexedDB.databases(),
    open: (name) => indexedDB.open(name),
    setTimeout,
  });
}
