// The two lists above the tree: what the agent changed, and edits that wait to be recovered.

import { $, button, el, fill } from "./dom.js";

let drawn;

export function drawAttention(marked, setAside, openFile) {
  const now = JSON.stringify([marked, setAside.map((edit) => edit.id)]);
  if (now === drawn) return;
  drawn = now;

  function row(path) {
    const over = setAside.some((edit) => edit.path === path && edit.setAside === "written over");
    const label = [el("span.name", { title: path }, path), over && el("span.tag", {}, "over your edit")];
    return el(
      "li",
      {},
      button("", label, () => openFile(path), path),
    );
  }

  const others = [...new Set(setAside.map((edit) => edit.path))].filter((path) => !marked.includes(path));
  for (const [section, paths] of [
    [$("#marked"), marked],
    [$("#set-aside"), others],
  ]) {
    section.hidden = paths.length === 0;
    fill(section.querySelector("ul"), paths.map(row));
  }
  for (const count of [$("#marked .count"), $("#views-count")]) count.textContent = marked.length || "";
}
