document.querySelector("#edit").onclick = () => chrome.tabs.create({ url: "rules.html" });
