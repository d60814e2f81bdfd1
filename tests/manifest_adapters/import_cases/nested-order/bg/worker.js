const order = ["worker"];
importScripts("lib/first.js", "/top.js");
order.push("between");
self.importScripts(chrome.runtime.getURL("bg/lib/again.js"));
(() => importScripts(`./lib/again.js?v=2#end`))();
importScripts("../" + "top.js", ...["with space é.js"], order.length ? "../../top.js" : "lib/never.js");
chrome.storage.local.set({ done: order });
