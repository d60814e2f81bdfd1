// The line for commands and prompts, and all that came of it.

import { $, button, el, fill, showTrouble } from "./dom.js";
import { showPanel, showView } from "./layout.js";
import { link, markdown, withCode } from "./markdown.js";
import { call } from "./server.js";

const NEAR_THE_END = 40;
// Esc has another meaning in these.
const USES_ESCAPE = ".cm-editor, .screen, dialog, input, select";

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
  document.addEventListener("keydown", ({ key, isComposing, defaultPrevented }) => {
    const isTaken = isComposing || defaultPrevented || document.activeElement?.closest(USES_ESCAPE);
    if (key === "Escape" && !isTaken && !$("#stop").hidden) call("stop");
  });
  $("#new-conversation").onclick = () => runLine("/new").then(() => input.focus());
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
    else if (step && input.value === (typed[recalled] ?? "") && leavesTheText(input, step)) {
      recalled = Math.max(0, Math.min(recalled + step, typed.length));
      input.value = typed[recalled] ?? "";
    } else return;
    event.preventDefault();
  };
}

// A recall leaves the caret at the end. From anywhere else, the arrows first move through a prompt's lines.
function leavesTheText({ value, selectionStart }, step) {
  const passed = step < 0 ? value.slice(0, selectionStart) : value.slice(selectionStart);
  return selectionStart === value.length || !passed.includes("\n");
}

export function drawBusy(busy) {
  if (document.activeElement === $(busy ? "#send" : "#stop")) $("#line").focus();
  if (!busy && $("#trouble").dataset.code === "busy") showTrouble("");
  $("#send").hidden = $("#new-conversation").disabled = busy;
  $("#stop").hidden = !busy;
  $("#console").classList.toggle("busy", busy);
}

function elementOf(id) {
  if (!entries.has(id)) entries.set(id, $("#console [role=log]").appendChild(el("div")));
  return entries.get(id);
}

/** `ids` are those of every entry, in order. An element that is in its place is not moved, and so keeps the focus. */
export function arrangeEntries(ids) {
  for (const [id, element] of entries) if (!ids.includes(id) && entries.delete(id)) element.remove();
  const log = $("#console [role=log]");
  for (const [index, element] of ids.map(elementOf).entries())
    if (log.children[index] !== element) log.children[index].before(element);
  keepUp();
}

export function drawEntry(entry) {
  const element = elementOf(entry.id);
  element.className = `entry ${entry.kind} ${entry.state ?? ""} ${entry.forgotten ? "forgotten" : ""}`;
  element.title = entry.forgotten ? "The agent has only a summary of this turn." : "";
  if (element.contains(document.activeElement) && entry.kind === "question") $("#line").focus();
  fill(element, content(entry));
  if (entry.state === "asking") {
    showView("side");
    showPanel("console");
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
  return name || meaning
    ? [el("code", {}, name), el("span", {}, withCode(meaning ?? ""))]
    : line && el("p", {}, withCode(line));
}

function content({ id, kind, text, detail, state }) {
  if (kind === "tool" || kind === "summary") return el("details", {}, el("summary", {}, text), el("pre", {}, detail));
  if (kind === "text") return markdown(text);
  if (kind === "link") return ["Shared at ", link(text, text)];
  if (kind === "help") return text.split("\n").map(helpRow);
  if (kind === "notice" || kind === "closing") return withCode(text);
  if (kind !== "question") return text;
  const answer = (label, agreed) => button(agreed ? ".primary" : "", label, () => call("answer", { id, agreed }));
  const outcome = { ok: "You allowed it.", failed: "Not allowed." }[state];
  const choices = [answer("Refuse", false), answer("Allow", true), el("span.note", {}, "or type yes or no")];
  // From the first backtick to the last, since the command may hold some itself.
  return [el("p", {}, withCode(text, /`(.+)`/s)), outcome ? el("p.note", {}, outcome) : choices];
}
