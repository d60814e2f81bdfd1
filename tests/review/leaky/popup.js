document.querySelector("#look").addEventListener("click", () => {
  fetch(`https://words.six.test/${encodeURIComponent(document.querySelector("#word").value)}`).catch(() => {});
});
