// The two lists above the tree: what the agent changed, and edits that wait to be recovered.

import { $, button, el, fill } from "./dom.js";

let drawn;

export function drawAttention(marked, { setAside, unsaved }, openFile) {
  const clashing = unsaved.filter((buffer) => buffer.clashes.length).map(({ path }) => path);
  const now = JSON.stringify([marked, clashing, setAside.map(({ id, path }) => [id, path])]);
  if (now === drawn) return;
  drawn = now;

  function row(path) {
    const over = setAside.some((edit) => edit.path === path && edit.setAside === "written over");
    const tag = clashing.includes(path) ? "clashes with your edit" : over && "over your edit";
    const label = [el("span.name", { title: path }, path), tag && el("span.tag", {}, tag)];
    return el(
      "li",
      {},
      button("", label, () => openFile(path), path),
    );
  }

  const others = [...new Set([...clashing, ...setAside.map((edit) => edit.path)])].filter(
    (path) => !marked.includes(path),
  );
  for (const [section, paths] of [
    [$("#marked"), marked],
    [$("#set-aside"), others],
  ]) {
    section.hidden = paths.length === 0;
    fill(section.querySelector("ul"), paths.map(row));
  }
  for (const count of [$("#marked .count"), $("#views-count")]) count.textContent = marked.length || "";
}
