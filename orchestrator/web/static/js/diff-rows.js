// A unified diff, as rows with their line numbers.

import { el } from "./dom.js";

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const KINDS = { "+": "added", "-": "removed", " ": "same" };

export function diffRows(diff) {
  let next = null;
  const row = (kind, old, now, text) =>
    el(`div.${kind}`, {}, el("span", {}, `${old}`), el("span", {}, `${now}`), el("code", {}, text));
  const rows = diff.split("\n").map((line) => {
    const hunk = line.match(HUNK);
    const kind = next && KINDS[line[0]];
    if (hunk) {
      const gap = next && row("gap", "", "", "⋯");
      next = { old: Number(hunk[1]), now: Number(hunk[2]) };
      return gap;
    }
    if (kind) return row(kind, kind === "added" ? "" : next.old++, kind === "removed" ? "" : next.now++, line);
    return /^(---|\+\+\+) /.test(line) ? null : row("gap", "", "", line);
  });
  return el("div.diff-rows", {}, rows);
}
