let isOn = false;

chrome.action.onClicked.addListener(() => {
  isOn = !isOn;
  chrome.action.setBadgeText({ text: isOn ? "ON" : "OFF" });
});
