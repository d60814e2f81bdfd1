// Errors, warnings and findings: one row for each, which leads to its line.

import { $, button, el, fill } from "./dom.js";

const ORDER = ["error", "warning", "note"];

export function notesOf(card) {
  return [
    ...card.errors.map((note) => ({ ...note, level: "error" })),
    ...card.previewErrors.map((note) => ({ ...note, level: "error", inPreview: true })),
    ...card.warnings.map((note) => ({ ...note, level: "warning" })),
  ];
}

export function problemRow(problem, openFile, ...more) {
  const { level, message, file, line, column, explanation, advice, doubt } = problem;
  const place = [file, line].filter(Boolean).join(":");
  const origin = problem.origin ?? problem.surface ?? problem.realm;
  return el(
    `li.problem.${level}`,
    {},
    el("span.sign", { role: "img", ariaLabel: level }),
    el(
      "div",
      {},
      el("p.message", {}, message),
      [explanation, advice, doubt].map((text) => text && el("p.note", {}, text)),
      el(
        "p.place",
        {},
        file && button(".link", place, () => openFile(file, line, column), place + message),
        origin && el("span", {}, origin),
      ),
      more,
    ),
  );
}

/** What the build and the browsers report, and what lint finds. One that several report is listed once. */
export function allProblems(cards, findings) {
  const found = new Map();
  const add = (problem, source) => {
    const key = JSON.stringify([problem.file, problem.line, problem.message]);
    if (!found.has(key)) found.set(key, { ...problem, sources: new Set() });
    found.get(key).sources.add(source);
  };
  for (const card of cards) for (const note of notesOf(card)) add(note, note.rung === "build" ? "build" : card.title);
  for (const finding of findings) add(finding, finding.rule);
  return [...found.values()]
    .map((problem) => ({ ...problem, origin: [...problem.sources].join(", ") }))
    .sort((a, b) => ORDER.indexOf(a.level) - ORDER.indexOf(b.level));
}

export function drawDiagnostics(problems, openFile) {
  const count = $("#tab-diagnostics .count");
  count.textContent = problems.length || "";
  count.classList.toggle("bad", problems[0]?.level === "error");
  const rows = problems.map((problem) => problemRow(problem, openFile));
  fill($("#diagnostics"), rows.length ? el("ul", {}, rows) : el("p.note", {}, "No errors or warnings."));
}
