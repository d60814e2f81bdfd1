"use strict";
const seen = {};
importScripts("strict.js", "sloppy.js", "umd.js");
chrome.storage.local.set({ done: { ...seen, leaked, inStrictBlock: typeof inStrictBlock, umd: Library.answer } });
