const seen = [];
try { importScripts("absent.js"); } catch (error) { seen.push(error.name); }
try { importScripts("throws.js"); } catch { seen.push("thrown", reached, typeof unreached, declaredLater()); }
chrome.storage.local.set({ done: seen });
