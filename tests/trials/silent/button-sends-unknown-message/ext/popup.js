document.querySelector("#clear").addEventListener("click", () => {
  chrome.runtime.sendMessage({ type: "clearAll" });
});
document.querySelector("#pause").addEventListener("click", () => {
  chrome.runtime.sendMessage({ type: "pause" });
});
