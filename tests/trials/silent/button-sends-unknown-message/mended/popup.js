document.querySelector("#clear").addEventListener("click", () => {
  chrome.runtime.sendMessage({ type: "clear-all" });
});
document.querySelector("#pause").addEventListener("click", () => {
  chrome.runtime.sendMessage({ type: "pause" });
});
