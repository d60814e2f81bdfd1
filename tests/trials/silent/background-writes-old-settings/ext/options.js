const box = document.querySelector("#quiet");
const read = async () => (await chrome.storage.local.get({ state: { quiet: false, marks: 0 } })).state;

read().then((state) => {
  box.checked = state.quiet;
});
box.onchange = async () => chrome.storage.local.set({ state: { ...(await read()), quiet: box.checked } });
