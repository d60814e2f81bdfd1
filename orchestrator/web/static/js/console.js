// The line for commands and prompts, and all that came of it.

import { $, button, el, fill, showTrouble } from "./dom.js";
import { showPanel, showView } from "./layout.js";
import { link, markdown } from "./markdown.js";
import { call } from "./server.js";

const ENTRIES_KEPT = 300;
const NEAR_THE_END = 40;

const entries = new Map();
const typed = [];
let recalled = 0;
let following = true;

export async function runLine(line) {
  showPanel("console");
  return await call("line", { line });
}

export function setUpConsole() {
  const input = $("#line");
  const panel = $("#console");
  let top = 0;
  // Only scrolling up stops it from following. A panel that shrinks, or an entry that grows, does not.
  panel.onscroll = () => {
    const atTheEnd = panel.scrollHeight - panel.scrollTop - panel.clientHeight < NEAR_THE_END;
    following = atTheEnd || (following && panel.scrollTop >= top);
    top = panel.scrollTop;
  };
  new ResizeObserver(keepUp).observe(panel);
  // Stop takes the place of Run, and so gets the second click of a double one.
  $("#stop").onclick = ({ detail }) => detail < 2 && call("stop");
  for (const part of [panel, $("#prompt")])
    part.addEventListener("keydown", ({ key }) => key === "Escape" && !$("#stop").hidden && call("stop"));
  $("#prompt").onsubmit = async (event) => {
    event.preventDefault();
    const line = input.value;
    if (!line.trim()) return;
    input.value = "";
    recalled = typed.push(line);
    const { kept } = await runLine(line).catch((error) => {
      input.value ||= line;
      throw error;
    });
    if (!kept) recalled = typed.splice(typed.lastIndexOf(line), 1) && typed.length;
  };
  input.onkeydown = (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.isComposing) return;
    if (event.key === "Enter" && !event.shiftKey) $("#prompt").requestSubmit();
    else if (step && input.value === (typed[recalled] ?? "") && !input.value.includes("\n")) {
      recalled = Math.max(0, Math.min(recalled + step, typed.length));
      input.value = typed[recalled] ?? "";
    } else return;
    event.preventDefault();
  };
}

export function drawBusy(busy) {
  if (document.activeElement === $(busy ? "#send" : "#stop")) $("#line").focus();
  if (!busy && $("#trouble").dataset.code === "busy") showTrouble("");
  $("#send").hidden = busy;
  $("#stop").hidden = !busy;
  $("#console").classList.toggle("busy", busy);
}

export function drawEntry(entry) {
  const panel = $("#console");
  if (entry.kind === "cleared") {
    for (const [id, element] of entries) if (id < entry.id && entries.delete(id)) element.remove();
    return;
  }
  if (!entries.has(entry.id)) {
    // Sections arrive in the order that they were first published.
    entries.set(entry.id, panel.lastElementChild.appendChild(el("div")));
    entries.get(entry.id - ENTRIES_KEPT)?.remove();
    entries.delete(entry.id - ENTRIES_KEPT);
  }
  const element = entries.get(entry.id);
  element.className = `entry ${entry.kind} ${entry.state ?? ""}`;
  if (element.contains(document.activeElement) && entry.kind === "question") $("#line").focus();
  fill(element, content(entry));
  if (entry.state === "asking") {
    showView("side");
    showPanel("console");
    // Never from the editor, where the next key typed would answer the question.
    if (document.activeElement === $("#line") && !$("#line").value) element.querySelector("button").focus();
  }
  following ||= entry.kind === "line" || entry.state === "asking";
  keepUp();
}

function keepUp() {
  if (following) $("#console").scrollTop = $("#console").scrollHeight;
}

// The terminal's two columns, as cells that wrap by themselves.
function helpRow(line) {
  const [, name, meaning] = line.match(/^ {2}(\S.*?)?(?: {2,}(\S.*))?$/) ?? [];
  return name || meaning ? [el("code", {}, name), el("span", {}, meaning)] : line && el("p", {}, line);
}

function content({ id, kind, text, detail, state }) {
  if (kind === "tool") return el("details", {}, el("summary", {}, text), el("pre", {}, detail));
  if (kind === "text") return markdown(text);
  if (kind === "link") return ["Shared at ", link(text, text)];
  if (kind === "help") return text.split("\n").map(helpRow);
  if (kind !== "question") return text;
  const answer = (label, agreed) => button(agreed ? ".primary" : "", label, () => call("answer", { id, agreed }));
  const outcome = { ok: "You allowed it.", failed: "Not allowed." }[state];
  return [el("p", {}, text), outcome ? el("p.note", {}, outcome) : [answer("Refuse", false), answer("Allow", true)]];
}
