// Errors, warnings and findings: one row for each, which leads to its line.

import { $, button, el, fill } from "./dom.js";

const ORDER = ["error", "warning", "note"];

export function problemRow(problem, openFile, ...more) {
  const { level, message, file, line, column, explanation, advice, doubt, also = [], origin } = problem;
  const place = [file, line].filter(Boolean).join(":");
  return el(
    `li.problem.${level}`,
    {},
    el("span.sign", { role: "img", ariaLabel: level }),
    el(
      "div",
      {},
      el("p.message", {}, message),
      [explanation, advice, doubt, ...also].map((text) => text && el("p.note", {}, text)),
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

/** What the build and the browsers report, and what lint finds. One that both report is listed once. */
export function allProblems(diagnostics, findings) {
  const keyOf = (problem) => JSON.stringify([problem.file, problem.line, problem.message]);
  const problems = diagnostics.map((problem) => ({ ...problem }));
  const known = new Map(problems.map((problem) => [keyOf(problem), problem]));
  for (const finding of findings) {
    const same = known.get(keyOf(finding));
    if (same) same.origin += `, ${finding.rule}`;
    else problems.push({ ...finding, origin: finding.rule });
  }
  const rank = (problem) => (problem.isFirst ? -1 : ORDER.indexOf(problem.level));
  return problems.sort((a, b) => rank(a) - rank(b));
}

export function drawDiagnostics(problems, openFile) {
  const count = $("#tab-diagnostics .count");
  count.textContent = problems.length || "";
  count.classList.toggle(
    "bad",
    problems.some(({ level }) => level === "error"),
  );
  const rows = problems.map((problem) => problemRow(problem, openFile));
  fill($("#diagnostics"), rows.length ? el("ul", {}, rows) : el("p.note", {}, "No errors or warnings."));
}
