importScripts("hashbang.js", "bom.js", "comment.js", "crlf.js", "empty.js");
chrome.storage.local.set({ done: [afterHashbang, afterBom, beforeComment, lines, lineOfError()] });
