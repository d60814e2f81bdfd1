// Chromium and Firefox side by side. A verdict is shown only while it is about the files as they are.

import { showPicture } from "./dialog.js";
import { $, button, counted, el, fill } from "./dom.js";
import { notesOf, problemRow } from "./problems.js";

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
  drawPicker(surfaces, surface);
  const build = cards.find((card) => card.build)?.build;
  const waiting = check === "waiting" ? "The agent is at work" : "";
  const basis = [staged.length && `answered from ${staged.join(", ")}`, `build ${build}`, !adapted && "not adapted"];
  const label = check === "done" && build ? basis.filter(Boolean).join(", ") : waiting;
  Object.assign($("#build"), { textContent: label, title: label });
  $("#cards").ariaBusy = check !== "done";
  fill(
    $("#cards"),
    cards.map((card) => cardElement(card, surface, check, openFile)),
    !cards.length && (problem ? el("p.refusal", {}, problem) : el("p.starting", {}, "Starting the browsers…")),
  );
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

function cardElement(card, surface, check, openFile) {
  const { engine, title, picture, refusal, stopped } = card;
  const alt = `The ${surfaceName(surface)} in ${title}`;
  const notes = notesOf(card);
  const rows = (level) => notes.filter((note) => note.level === level).map((note) => problemRow(note, openFile));
  const adaptations = card.adaptations.map((message) => el("li.note", {}, message));
  return el(
    "article.card",
    { id: engine, ariaLabel: title },
    el(
      "header",
      {},
      el("h2", {}, title),
      el("span.version", { title: card.version ?? "" }, card.version?.split(".")[0]),
      setVerdict(el("span.verdict"), card.verdict, check),
    ),
    picture
      ? button(".picture", el("img", { src: picture, alt }), () => showPicture(alt, picture), engine)
      : card.caption && el("p.caption", {}, card.caption),
    el(
      "div.findings",
      {},
      [refusal, stopped].map((words) => words && el("p.refusal", {}, words)),
      card.verdict === "PASS" ? el("p.note", {}, check === "done" ? "No errors" : "…") : el("ul", {}, rows("error")),
      folded(engine, "warning", rows("warning")),
      folded(engine, "adaptation", adaptations),
      card.ignored && el("p.note", {}, `ignore_errors hid ${counted(card.ignored, "error")}.`),
    ),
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
