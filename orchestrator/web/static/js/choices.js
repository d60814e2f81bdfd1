// Asks what a drop-down, a picker or the dialog for a file would, since no picture shows their windows.

import { ask, offerChoices } from "./dialog.js";

let files = [];

export function setFilesToChoose({ paths }) {
  files = paths;
}

export function askFor({ kind, target, label, choices, value, limits }, send) {
  if (kind === "select") {
    offerChoices(label || "Choose", choices, (choice) =>
      send("choose", { target: choice.target, value: choice.value }),
    );
  } else if (kind === "file") {
    const offered = files.map((path) => ({ label: path }));
    offerChoices("Choose a file of the workspace", offered, (choice) => send("upload", { target, file: choice.label }));
  } else {
    const [min = "", max = "", step = ""] = limits;
    const question = { title: label || "Choose", text: "Its new value.", value, label: "Set" };
    ask({ ...question, input: { type: kind, min, max, step, required: false } }, (chosen) => {
      send("choose", { target, value: chosen });
    });
  }
}
