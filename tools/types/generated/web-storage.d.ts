// engines/firefox/profile.py makes this module from engines/js/web-storage.js.
export function readWebStorage(origin: Untyped): Promise<string>;
export function itemsOf(storage: Storage): Untyped;
