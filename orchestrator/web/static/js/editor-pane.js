// The middle of the page: the open files, the one on show, and any edit of it that was set aside.

import { download, showComparison } from "./dialog.js";
import { $, baseName, button, el, fill } from "./dom.js";

const WHY = {
  "written over": "This file was written over your edit. Your text is kept.",
  closed: "You closed this file with an unsaved edit. Your text is kept.",
  replaced: "Recovering another edit replaced this one. Your text is kept.",
};

export function editorPane(buffers, openFile) {
  const scrolls = new WeakMap();
  let onShow = {};
  let drawn;

  function tab(buffer) {
    const { path } = buffer;
    const name = button(".name", baseName(path), () => openFile(path), `open ${path}`);
    const close = button(".close", "×", () => buffers.close(buffer), `close ${path}`);
    name.title = path;
    name.ariaCurrent = buffer === buffers.current ? "true" : null;
    close.ariaLabel = `Close ${path}`;
    return el("div.file-tab", {}, name, buffer.dirty && el("span.dot", { role: "img", ariaLabel: "unsaved" }), close);
  }

  function clash(edit) {
    const recover = () => buffers.recover(edit).then(() => openFile(edit.path));
    const compare = () => showComparison(edit, buffers.current.disk.text ?? "", recover);
    const time = new Date(edit.time).toLocaleTimeString([], { timeStyle: "short" });
    return el(
      "div.banner.warn",
      { role: "alert" },
      el("p", {}, WHY[edit.setAside], " ", el("time", {}, time)),
      el(
        "div",
        {},
        button(".primary", "Recover my edit", recover),
        button("", "Compare", compare),
        button("", "Download", () => download(edit)),
        button("", "Discard", () => buffers.discard(edit)),
      ),
    );
  }

  function drawSheet(buffer) {
    const view = buffer?.editable ? buffer.view : null;
    if (onShow.what === (view ?? buffer?.disk ?? null)) return;
    if (onShow.view) scrolls.set(onShow.view, onShow.view.scrollSnapshot());
    onShow = { view, what: view ?? buffer?.disk ?? null };
    fill($("#sheet"), view?.dom ?? placeholder(buffer));
    if (scrolls.has(view)) view.dispatch({ effects: scrolls.get(view) });
  }

  function drawCursor() {
    const state = onShow.view?.state;
    const head = state?.selection.main.head;
    const line = state?.doc.lineAt(head);
    $("#cursor").textContent = line ? `Line ${line.number}, column ${head - line.from + 1}` : "";
  }

  function draw() {
    const { current } = buffers;
    const edits = buffers.setAside.filter((edit) => edit.path === current?.path);
    const all = [...buffers.open.values()];
    const now = JSON.stringify([current?.path, edits.map((edit) => edit.id), all.map((one) => [one.path, one.dirty])]);
    if (now !== drawn) {
      drawn = now;
      fill($("#open-files"), all.map(tab));
      fill($("#clashes"), edits.map(clash));
      $("#open-files [aria-current]")?.parentElement.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
    drawSheet(current);
    drawCursor();
    $("#where").textContent = current?.path ?? "";
    $("#format").textContent = current?.disk.kind === "text" ? current.disk.about : "";
  }

  buffers.addEventListener("change", draw);
  buffers.addEventListener("cursor", drawCursor);
  draw();
}

function placeholder(buffer) {
  if (!buffer) return el("div.placeholder", {}, el("p", {}, "Choose a file to edit it."));
  const { image, about } = buffer.disk;
  return el(
    "div.placeholder",
    {},
    image && el("img", { src: image, alt: buffer.path }),
    el("strong", {}, baseName(buffer.path)),
    el("p", {}, about),
  );
}
