// The middle of the page: the open files, the one on show, and any edit of it that was set aside.

import { runLine } from "./console.js";
import { download, showComparison } from "./dialog.js";
import { $, baseName, button, counted, el, fill } from "./dom.js";

const WHY = {
  "written over": "This file was deleted or replaced under your edit. Your text is kept.",
  closed: "You closed this file with an unsaved edit. Your text is kept.",
  replaced: "Another edit of this file has taken this one's place. Your text is kept.",
};

/** Returns the function that is given the starters, which an empty workspace offers. */
export function editorPane(buffers, openFile) {
  let starters = [];
  const scrolls = new WeakMap();
  let onShow = {};
  let drawn;

  function tab(buffer) {
    const { path } = buffer;
    const folder = tellingFolder(path, [...buffers.open.keys()]);
    const name = button(
      ".name",
      [baseName(path), folder && el("span.note", {}, ` ${folder}`)],
      () => openFile(path),
      `open ${path}`,
    );
    const close = button(".close", "×", () => buffers.close(buffer), `close ${path}`);
    name.title = path;
    name.ariaCurrent = buffer === buffers.current ? "true" : null;
    close.ariaLabel = `Close ${path}`;
    return el("div.file-tab", {}, name, buffer.dirty && el("span.dot", { role: "img", ariaLabel: "unsaved" }), close);
  }

  function clashes(buffer) {
    const [{ line, mine, theirs }] = buffer.clashes;
    const count = buffer.clashes.length;
    const keep = (label, side) => button("", label, () => buffer.keep(side), side);
    const side = (title, lines) => [
      el("dt", {}, title),
      el("dd", {}, lines.length ? el("pre", {}, lines.join("\n")) : "No lines"),
    ];
    const what = `Your edit and another writer's overlap in ${counted(count, "place")}${count > 1 ? ", first" : ","} at `;
    return el(
      "div.banner.warn",
      { role: "alert" },
      el(
        "p",
        {},
        what,
        button(".link", `line ${line}`, () => buffer.showClash(), "show"),
        ".",
      ),
      el("div", {}, keep("Keep mine", "mine"), keep("Take theirs", "theirs"), keep("Keep both", "both")),
      el("dl.sides", {}, side("Mine", mine), side("Theirs", theirs)),
    );
  }

  function undoing({ path }) {
    const undo = button("", "Undo", () => buffers.undoDiscard());
    return el("div.banner", { role: "status" }, el("p", {}, `Your edit of ${path} was discarded.`), undo);
  }

  function setAside(edit) {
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
    const what = view ?? buffer?.disk ?? starters;
    if (onShow.what === what) return;
    if (onShow.view) scrolls.set(onShow.view, onShow.view.scrollSnapshot());
    onShow = { view, what };
    fill($("#sheet"), view?.dom ?? (buffer || !starters.length ? placeholder(buffer) : offer(starters)));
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
    const clashing = current?.clashes ?? [];
    const discarded = buffers.discarded?.path === current?.path && buffers.discarded;
    const ids = [discarded, ...edits].map((edit) => edit?.id);
    const now = JSON.stringify([current?.path, clashing, ids, all.map((one) => [one.path, one.dirty])]);
    if (now !== drawn) {
      drawn = now;
      fill($("#open-files"), all.map(tab));
      fill($("#clashes"), clashing.length && clashes(current), edits.map(setAside), discarded && undoing(discarded));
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
  return (offered) => {
    starters = offered;
    draw();
  };
}

/** As much of its folder as tells it from the other open files of its name. */
function tellingFolder(path, open) {
  const others = open.filter((other) => other !== path && baseName(other) === baseName(path));
  const names = path.split("/");
  const ends = names.slice(1).map((_, at) => names.slice(-2 - at));
  const telling = ends.find((end) => !others.some((other) => `/${other}`.endsWith(`/${end.join("/")}`))) ?? names;
  return others.length ? telling.slice(0, -1).join("/") || "." : "";
}

function offer(starters) {
  const choice = ({ slug, name, summary, shows }) =>
    button("", [el("strong", {}, name), summary, el("span.note", {}, shows)], () => runLine(`template ${slug}`));
  const lead = el("p.note", {}, "This folder is empty. Choose a starter, or ask the agent for what you want.");
  return el("div.starters", {}, el("h2", {}, "Start an extension"), lead, el("div", {}, starters.map(choice)));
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
