// The checkpoints, grouped by the agent's turns. Each button runs the command of its name.

import { runLine } from "./console.js";
import { $, button, counted, el, fill } from "./dom.js";

const BRANCH_HEADINGS = { rewound: "Left by a rewind", conversation: "Earlier conversations" };

function action(label, command, id, title) {
  const line = `${command} ${id}`;
  return Object.assign(
    button("", label, () => runLine(line), line),
    { title, ariaLabel: `${label} ${id}` },
  );
}

function when(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  const text = date.toLocaleString([], today ? { timeStyle: "short" } : { month: "short", day: "numeric" });
  return el("time", { dateTime: time, title: date.toLocaleString() }, text);
}

function row(id, text, time, control) {
  const what = el("span.what", { title: text }, text);
  return el("div.checkpoint", {}, id && el("code", {}, `${id}`), what, time && when(time), control);
}

function checkpointRow({ id, message, time }) {
  return row(id, message, time, action("Restore", "restore", id, "Put the files back as they were here"));
}

function turnGroup(checkpoints, rewindTo) {
  const [{ turn, prompt }] = checkpoints;
  const control = rewindTo
    ? action("Rewind", "rewind", rewindTo, "Take the files and the conversation back to before this turn")
    : el("span.note", {}, "not in this conversation");
  return el("section.turn", {}, row(null, `Turn ${turn}: ${prompt}`, null, control), checkpoints.map(checkpointRow));
}

function branchRow({ id, turns, prompt, time }) {
  const text = [counted(turns, "turn"), prompt].filter(Boolean).join(", last: ");
  return row(id, text, time, action("Resume", "resume-branch", id, "Go back to these files and this conversation"));
}

export function drawCheckpoints({ problem, checkpoints, rewinds, branches }) {
  if (!checkpoints?.length) return fill($("#checkpoints"), el("p.note", {}, problem ?? "No checkpoints yet."));
  const groups = [];
  for (const checkpoint of checkpoints) {
    if (groups.at(-1)?.[0].turn === checkpoint.turn) groups.at(-1).push(checkpoint);
    else groups.push([checkpoint]);
  }
  fill(
    $("#checkpoints"),
    Object.entries(BRANCH_HEADINGS).map(([kind, heading]) => {
      const rows = branches.filter((branch) => branch.kind === kind).map(branchRow);
      return rows.length && [el("h3", {}, heading), rows];
    }),
    branches.length && el("h3", {}, "Checkpoints"),
    groups.map((group) => (group[0].turn ? turnGroup(group, rewinds[group[0].turn]) : group.map(checkpointRow))),
    checkpoints.at(-1).id > 1 && el("p.note", {}, "The checkpoints command lists the older ones."),
  );
}
