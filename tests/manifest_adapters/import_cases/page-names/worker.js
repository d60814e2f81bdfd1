importScripts("names.js");
chrome.storage.local.set({ done: [status, name, history, open(), length, parent, typeof crypto.randomUUID, sameGlobal] });
