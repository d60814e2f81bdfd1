// Chromium and Firefox side by side. A verdict is shown only while it is about the files as they are.

import { $, counted, el, fill } from "./dom.js";
import { problemRow } from "./problems.js";
import { screenOf } from "./screens.js";

const NOT_CURRENT = { checking: "Checking", waiting: "Outdated", gone: "Stopped" };
const WORST_FIRST = ["FAIL", "UNJUDGED", "PASS"];
const unfolded = new Set();

const surfaceName = (surface) => (surface === "content" ? "host page" : surface);

function setVerdict(element, verdict, check) {
  element.textContent = NOT_CURRENT[check] ?? verdict;
  element.dataset.state = check === "done" ? verdict : check;
  return element;
}

export function drawPreviews({ cards, surfaces, surface, problem, adapted, staged = [] }, check, openFile) {
  const worst = WORST_FIRST.find((verdict) => cards.some((card) => card.verdict === verdict)) ?? "UNJUDGED";
  setVerdict($("#overall"), worst, check);
  // A command may have opened a page that is no surface.
  drawPicker([...new Set([...surfaces, surface ?? []].flat())], surface);
  const build = cards.find((card) => card.build)?.build;
  const waiting = check === "waiting" ? "The agent is at work" : "";
  const basis = [staged.length && `answered from ${staged.join(", ")}`, `build ${build}`, !adapted && "not adapted"];
  const label = check === "done" && build ? basis.filter(Boolean).join(", ") : waiting;
  Object.assign($("#build"), { textContent: label, title: label });
  $("#cards").ariaBusy = check !== "done";
  // A card is made only once, so that its picture keeps the focus.
  const engines = cards.map(({ engine }) => engine);
  if (!cards.length) {
    $("#cards").replaceChildren(
      problem ? el("p.refusal", {}, problem) : el("p.starting", {}, "Starting the browsers…"),
    );
  } else if ([...$("#cards").children].map(({ id }) => id).join() !== engines.join()) {
    $("#cards").replaceChildren(...cards.map(emptyCard));
  }
  for (const card of cards) drawCard(card, check, openFile);
}

function emptyCard({ engine, title }) {
  return el("article.card", { id: engine, ariaLabel: title }, el("header"), screenOf(engine), el("div.findings"));
}

function drawPicker(surfaces, surface) {
  const picker = $("#surface");
  if ([...picker.options].map((option) => option.value).join() !== surfaces.join()) {
    fill(
      picker,
      surfaces.map((value) => el("option", { value }, surfaceName(value))),
    );
  }
  picker.value = surface ?? surfaces[0];
  picker.disabled = surfaces.length < 2;
}

function drawCard(card, check, openFile) {
  const { engine, title, refusal, refusalNote, stopped } = card;
  const [header, , findings] = document.getElementById(engine).children;
  const rows = (notes) => notes.map((note) => problemRow(note, openFile));
  const isDifference = ({ kind }) => kind === "difference";
  const inPreview = rows(card.previewErrors);
  const adaptations = card.adaptations.map((message) => el("li.note", {}, message));
  const mending = refusalNote?.file && { ...refusalNote, level: "note", message: "" };
  fill(
    header,
    el("h2", {}, title),
    el("span.version", { title: card.version ?? "" }, card.version?.split(".")[0]),
    setVerdict(el("span.verdict"), card.verdict, check),
    check === "done" && card.shortfall && el("span.shortfall", {}, card.shortfall),
  );
  fill(
    findings,
    card.untested.length && el("ul", {}, rows(card.untested)),
    [refusal, stopped].map((words) => words && el("p.refusal", {}, words)),
    card.verdict === "PASS" && el("p.note", {}, check === "done" ? "No errors" : "…"),
    el(
      "ul",
      {},
      mending && problemRow(mending, openFile),
      rows([...card.errors, ...card.warnings.filter(isDifference)]),
    ),
    inPreview.length && [el("h3", {}, "In the preview, as you have used it"), el("ul", {}, inPreview)],
    folded(engine, "warning", rows(card.warnings.filter((note) => !isDifference(note)))),
    folded(engine, "adaptation", adaptations),
    card.ignored && el("p.note", {}, `ignore_errors hid ${counted(card.ignored, "error")}.`),
  );
}

function folded(engine, noun, rows) {
  if (!rows.length) return null;
  const key = `${engine} ${noun}`;
  const summary = el("summary", {}, counted(rows.length, noun));
  summary.dataset.key = key;
  const ontoggle = ({ target }) => (target.open ? unfolded.add(key) : unfolded.delete(key));
  return el("details", { open: unfolded.has(key), ontoggle }, summary, el("ul", {}, rows));
}
