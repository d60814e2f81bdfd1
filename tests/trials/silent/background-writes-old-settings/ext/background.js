const reading = chrome.storage.local.get({ state: { quiet: false, marks: 0 } });

chrome.action.onClicked.addListener(async () => {
  const { state } = await reading;
  state.marks += 1;
  await chrome.storage.local.set({ state });
});
