// The Steps panel: what is being recorded, and what exploring found, which can be replayed.

import { ask } from "./dialog.js";
import { $, button, el, fill } from "./dom.js";
import { showPanel } from "./layout.js";
import { problemRow } from "./problems.js";
import { setPicking, showOutcome } from "./screens.js";
import { call } from "./server.js";

let recorded = { on: false, lines: [] };
let explored = {};
/** The finding's steps, how many are done, and whether one is being done. */
let replay = null;
let openFile;

export function setUpSteps(open) {
  openFile = open;
  $("#record").onclick = async () => {
    showPanel("steps");
    showOutcome(await call("record", { on: !recorded.on }));
  };
  $("#explore").onclick = () => {
    showPanel("steps");
    return call("explore");
  };
  $("#pick").onclick = () => setPicking($("#pick").ariaPressed !== "true");
  $("#save-steps").onclick = () => saveAsScenario(recorded.lines);
  drawRecording(recorded);
}

function saveAsScenario(lines) {
  const text = "Its path. Play it with: orchestrator verify --scenario PATH";
  ask({ title: "Save as a scenario", text, value: "scenario.txt", label: "Save" }, async (path) => {
    const made = await call("create", { path, text: `${lines.join("\n")}\n` });
    await call("record", { on: false });
    $("#dialog").close();
    await openFile(made.path);
  });
}

export function drawRecording(now) {
  recorded = now;
  const { on, lines } = now;
  Object.assign($("#record"), { ariaPressed: on, textContent: on ? "Recording" : "Record" });
  $("#recorded").hidden = !on && !lines.length;
  $("#pick").hidden = !on;
  $("#save-steps").disabled = !lines.length;
  if (!on) setPicking(false);
  const row = (line, index) => {
    const remove = button(".close", "×", () => call("unrecord", { index }), `remove ${index}`);
    return el("li", {}, el("code", {}, line), Object.assign(remove, { ariaLabel: `Remove ${line}` }));
  };
  fill($("#recorded ol"), lines.map(row));
  if (on) $("#recorded li:last-child")?.scrollIntoView({ block: "nearest" });
}

export function drawExplored(now = explored) {
  explored = now;
  const { stage, summary, findings = [], untested = [], notes = [] } = now;
  $("#explore").disabled = Boolean(stage);
  $("#tab-steps .count").textContent = findings.length || "";
  $("#explored").hidden = !stage && !summary;
  fill(
    $("#explored"),
    el("h3", {}, "Exploring"),
    untested.length &&
      el(
        "ul",
        {},
        untested.map((row) => problemRow(row, openFile)),
      ),
    (stage ? [stage] : (summary ?? [])).map((sentence) => el("p.note", {}, sentence)),
    // A new verdict has begun since, and sets the stage to null.
    stage === null &&
      findings.length &&
      el("p.note", {}, "The files may have changed since. Replay shows what is left."),
    summary && !findings.length && el("p", {}, "It found nothing wrong."),
    el(
      "ul",
      {},
      findings.map((finding, at) => problemRow(finding, openFile, stepsOf(finding.steps, at))),
    ),
    notes.map((sentence) => el("p.note", {}, sentence)),
  );
}

function stepsOf(steps, at) {
  const own = replay?.steps.join("\n") === steps.join("\n") && replay;
  const row = (line, index) => el(own && index < own.done ? "li.done" : "li", {}, el("code", {}, line));
  const goesOn = own && own.done < steps.length;
  const advance = button(goesOn ? ".primary" : "", goesOn ? "Next step" : "Replay", () => step(steps), `replay ${at}`);
  advance.ariaDisabled = String(Boolean(own?.busy));
  return [
    el("ol", {}, steps.map(row)),
    el(
      "div.buttons",
      {},
      advance,
      button("", "Save", () => saveAsScenario(steps)),
    ),
  ];
}

// The first press installs the extension anew, and each later one does a step.
async function step(steps) {
  if (replay?.busy) return;
  const goesOn = replay?.steps.join("\n") === steps.join("\n") && replay.done < steps.length;
  const done = goesOn ? replay.done : 0;
  replay = { steps, done, busy: true };
  drawExplored();
  try {
    showOutcome(await (goesOn ? call("step", { line: steps[done] }) : call("reset", { surface: null })));
    replay.done += Number(goesOn);
  } finally {
    replay.busy = false;
    drawExplored();
  }
}
