// What opens over the page: diffs, and questions.

import { diffView } from "./codemirror-setup.js";
import { diffRows } from "./diff-rows.js";
import { $, baseName, button, el, fill } from "./dom.js";
import { call, Refusal } from "./server.js";

const FILTERED_FROM = 10;

let views = [];

function show(title, actions, body) {
  $("#dialog-title").textContent = title;
  fill($("#dialog-actions"), actions);
  fill($("#dialog-body"), body);
  $("#dialog").classList.toggle("small", !actions);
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
    // Another dialog may have opened before this event came.
    if ($("#dialog").open) return;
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
  const versions = Object.fromEntries(files.map(({ path, version }) => [path, version]));
  const seen = closing("", "Mark all as seen", () => call("seen", { versions }));
  show("Changed by the agent", seen, files.map(section));
}

export function showComparison(edit, onDisk, recover) {
  const legend = el("span.note", {}, el("del", {}, "on disk"), " ", el("ins", {}, "your edit"));
  const body = el("section.diff", {}, el("header", {}, el("h3", {}, edit.path), legend));
  body.append(compared(edit.path, onDisk, edit.text));
  show("Your edit, against the file on disk", closing(".primary", "Recover my edit", recover), body);
}

/** `act` gets the field's text, if there is a `value`. The dialog stays open with the reason if that is refused. */
export function ask({ title, text, value = null, label, input = {} }, act) {
  // A slider's value is cut to the limits that it has at that moment, so the value comes last.
  const field =
    value === null ? null : el("input", { ariaLabel: text, spellcheck: false, required: true, ...input, value });
  const refusal = el("p.refusal", { hidden: true, role: "alert" });
  const submit = el("button.primary", {}, label);
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      const next = await act(field?.value);
      if (next) return ask(next.question, next.act);
      $("#dialog").close();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      Object.assign(refusal, { hidden: false, textContent: error.message });
    }
  };
  show(title, null, el("form.asking", { onsubmit }, el("p", {}, text), field, refusal, submit));
  (field ?? submit).focus();
  if (field?.type === "text") field.setSelectionRange(value.lastIndexOf("/") + 1, value.length);
}

/** Each choice has a `label`, and may have a `group`, `is_current` and `is_disabled`. */
export function offerChoices(title, choices, choose) {
  const list = el("div.choices");
  const filter = el("input", {
    type: "search",
    placeholder: "Find",
    ariaLabel: "Find",
    hidden: choices.length < FILTERED_FROM,
  });
  const row = (choice, at, shown) => [
    choice.group && choice.group !== shown[at - 1]?.group && el("h3", {}, choice.group),
    Object.assign(
      closing("", choice.label, () => choose(choice)),
      { disabled: choice.is_disabled, ariaPressed: choice.is_current || null },
    ),
  ];
  const enabled = () => [...list.querySelectorAll("button:enabled")];

  function draw() {
    const shown = choices.filter(({ label }) => label.toLowerCase().includes(filter.value.toLowerCase()));
    fill(list, shown.length ? shown.map(row) : el("p.note", {}, "There is nothing to choose."));
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step) (enabled()[enabled().indexOf(event.target) + step] ?? filter).focus();
    else if (event.key === "Enter" && event.target === filter) enabled()[0]?.click();
    else return;
    event.preventDefault();
  }

  filter.oninput = draw;
  draw();
  show(title, null, el("div.asking", { onkeydown }, filter, list));
  const current = list.querySelector("[aria-pressed]");
  current?.scrollIntoView({ block: "center" });
  (filter.hidden ? (current ?? enabled()[0]) : filter)?.focus();
}

export function download({ path, text }) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  el("a", { href, download: baseName(path) }).click();
}
