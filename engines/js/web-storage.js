// Reads an origin's localStorage and IndexedDB, and changes neither.
// biome-ignore-all lint/correctness/noUnusedVariables: each engine's own-origin.js calls these.
function itemsOf(storage) {
  const keys = Array.from({ length: storage.length }, (_, index) => storage.key(index));
  return Object.fromEntries(keys.map((key) => [key, storage.getItem(key)]));
}

// Gives JSON text. `open(name)` is as `indexedDB.open`.
async function readWebStorage({ localstorage, databases, open, setTimeout }) {
  const RECORDS_IN_A_STORE = 1000;
  const LONGEST_VALUE = 20_000;
  const OPEN_MILLISECONDS = 2000;
  let room = 2_000_000;

  // A structured clone may hold what JSON cannot.
  function plain(value, ancestors = []) {
    if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return String(value);
    if (typeof value !== "object" || value === null) return value ?? null;
    if (ancestors.includes(value)) return "[circular]";
    const inner = (item) => plain(item, [...ancestors, value]);
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    if (kind === "Date") return value.toJSON();
    if (["Array", "Map", "Set"].includes(kind)) return Array.from(value, inner);
    if (kind === "Object") return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item)]));
    const bytes = value.byteLength ?? value.size;
    return bytes === undefined ? `[${kind}]` : `[${kind} of ${bytes} bytes]`;
  }

  const textOf = (key) => (typeof key === "string" ? key : JSON.stringify(key));

  function recordsOf(store) {
    const [counting, reading] = [store.count(), store.openCursor()];
    const rows = [];
    return new Promise((resolve, reject) => {
      reading.onerror = () => reject(reading.error);
      reading.onsuccess = () => {
        const cursor = reading.result;
        if (!cursor) return resolve(rows);
        if (rows.length === RECORDS_IN_A_STORE || room <= 0) {
          return resolve([...rows, ["[more records]", counting.result - rows.length]]);
        }
        const [key, value] = [textOf(plain(cursor.key)), plain(cursor.value)];
        const { length } = JSON.stringify(value);
        rows.push([key, length > LONGEST_VALUE ? `[${length} characters of JSON]` : value]);
        room -= key.length + Math.min(length, LONGEST_VALUE);
        cursor.continue();
      };
    }).then(Object.fromEntries);
  }

  // Null for one that has just been deleted.
  function storesOf(name) {
    const request = open(name);
    return new Promise((resolve, reject) => {
      let isOpen = false;
      // An opening waits behind an upgrade that the extension's own connection blocks, perhaps for ever.
      setTimeout(() => isOpen || resolve({ "[blocked by an upgrade]": {} }), OPEN_MILLISECONDS);
      request.onupgradeneeded = () => request.transaction.abort();
      request.onerror = (event) => {
        event.preventDefault();
        if (request.error.name === "AbortError") resolve(null);
        else reject(request.error);
      };
      request.onsuccess = () => {
        isOpen = true;
        const database = request.result;
        const read = async (store) => [store, await recordsOf(database.transaction(store).objectStore(store))];
        Promise.all([...database.objectStoreNames].map(read))
          .then(Object.fromEntries)
          .then(resolve, reject);
        // It closes once the reading is done, and so holds up no upgrade.
        database.close();
      };
    });
  }

  const indexeddb = [];
  for (const name of Array.from(await databases(), (one) => one.name).sort()) {
    const stores = await storesOf(name);
    if (stores) indexeddb.push([name, stores]);
  }
  return JSON.stringify({ localstorage, indexeddb: Object.fromEntries(indexeddb) });
}
