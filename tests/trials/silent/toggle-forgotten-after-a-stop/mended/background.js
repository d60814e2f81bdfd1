chrome.action.onClicked.addListener(async () => {
  const { isOn: wasOn } = await chrome.storage.session.get({ isOn: false });
  await chrome.storage.session.set({ isOn: !wasOn });
  chrome.action.setBadgeText({ text: wasOn ? "OFF" : "ON" });
});
