let pauses = 0;

chrome.runtime.onMessage.addListener(({ type }) => {
  if (type === "clear-all") chrome.storage.local.clear();
  if (type === "pause") console.log(`Paused ${++pauses} times`);
});
