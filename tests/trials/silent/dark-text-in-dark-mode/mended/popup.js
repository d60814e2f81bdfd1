chrome.storage.local.get("words").then(({ words }) => {
  if (words) document.querySelector("#total").textContent = `${words} words`;
});
