chrome.action.onClicked.addListener(async () => {
  const { state } = await chrome.storage.local.get({ state: { quiet: false, marks: 0 } });
  state.marks += 1;
  await chrome.storage.local.set({ state });
});
