const $ = (selector) => document.querySelector(selector);
const read = () => chrome.storage.local.get({ muted: false, rules: [] });

function addRow(word) {
  const field = Object.assign(document.createElement("input"), { value: word, placeholder: "A word" });
  field.onchange = save;
  $("#rules").append(field);
}

function save() {
  const rules = [...$("#rules").children].filter((field) => field.value).map((field) => ({ word: field.value }));
  return chrome.storage.local.set({ muted: $("#muted").checked, rules });
}

read().then(({ muted, rules }) => {
  $("#muted").checked = muted;
  for (const rule of rules) addRow(rule.word ?? "");
});
$("#muted").onchange = save;
$("#add").onclick = () => $("#rules").children.length < 2 && addRow("");
$("#export").onclick = async () => {
  const text = JSON.stringify(await read());
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob([text])), download: "words.json" }).click();
};
$("#import").onchange = async () => {
  await chrome.storage.local.set(JSON.parse(await $("#import").files[0].text()));
  chrome.runtime.reload();
};
