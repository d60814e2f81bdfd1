chrome.runtime.onInstalled.addListener(() => chrome.action.setTitle({ title: "Word Rules" }));
