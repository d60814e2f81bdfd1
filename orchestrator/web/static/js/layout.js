// Which panel is on show, and on a narrow screen which of the three views.

import { $ } from "./dom.js";

const tabs = [...$("#panel-tabs").children];

export function showPanel(name) {
  for (const tab of tabs) {
    const chosen = tab.getAttribute("aria-controls") === name;
    tab.ariaSelected = chosen;
    tab.tabIndex = chosen ? 0 : -1;
    document.getElementById(tab.getAttribute("aria-controls")).hidden = !chosen;
  }
}

export function showView(name) {
  document.body.dataset.view = name;
  if (name !== "side" && document.body.classList.contains("enlarged")) $("#enlarge").click();
  for (const choice of $("#views").children) choice.ariaPressed = choice.dataset.view === name;
}

export function setUpLayout() {
  for (const [at, tab] of tabs.entries()) {
    tab.onclick = () => showPanel(tab.getAttribute("aria-controls"));
    tab.onkeydown = ({ key }) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      const next = step && tabs.at((at + step) % tabs.length);
      next?.focus();
      next?.click();
    };
  }
  for (const choice of $("#views").children) choice.onclick = () => showView(choice.dataset.view);
  showPanel("console");
  showView("editor");
}
