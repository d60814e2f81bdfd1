// What opens over the page: diffs, and a screenshot at its full size.

import { diffView } from "./codemirror-setup.js";
import { diffRows } from "./diff-rows.js";
import { $, baseName, button, el, fill } from "./dom.js";
import { call } from "./server.js";

let views = [];

function show(title, actions, body) {
  $("#dialog-title").textContent = title;
  fill($("#dialog-actions"), actions);
  fill($("#dialog-body"), body);
  $("#dialog").showModal();
}

function closing(classes, label, action) {
  return button(classes, label, () => {
    $("#dialog").close();
    return action();
  });
}

function compared(path, before, after) {
  views.push(diffView(path, before, after));
  return views.at(-1).dom;
}

export function setUpDialog() {
  $("#dialog").addEventListener("close", () => {
    for (const view of views) view.destroy();
    views = [];
    fill($("#dialog-body"));
  });
}

export async function showReview(openFile) {
  const { files } = await call("review");
  const section = ({ path, status, diff }) =>
    el(
      "section.diff",
      {},
      el(
        "header",
        {},
        el("h3", {}, path),
        el("span.note", {}, status),
        closing("", "Open", () => openFile(path)),
      ),
      diffRows(diff),
    );
  const seen = closing("", "Mark all as seen", () => call("opened", { paths: files.map(({ path }) => path) }));
  show("Changed by the agent", seen, files.map(section));
}

export function showComparison(edit, onDisk, recover) {
  const legend = el("span.note", {}, el("del", {}, "on disk"), " ", el("ins", {}, "your edit"));
  const body = el("section.diff", {}, el("header", {}, el("h3", {}, edit.path), legend));
  body.append(compared(edit.path, onDisk, edit.text));
  show("Your edit, against the file on disk", closing(".primary", "Recover my edit", recover), body);
}

export function showPicture(title, src) {
  show(title, [], el("img", { src, alt: title }));
}

export function download({ path, text }) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  el("a", { href, download: baseName(path) }).click();
}
