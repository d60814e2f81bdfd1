order.push("first starts");
importScripts("second.js");
order.push("first ends");
