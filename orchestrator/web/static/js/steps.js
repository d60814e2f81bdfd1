// The Steps panel: what is being recorded, and what exploring found, which can be replayed.

import { ask } from "./dialog.js";
import { $, button, el, fill } from "./dom.js";
import { showPanel } from "./layout.js";
import { problemRow } from "./problems.js";
import { setPicking, showOutcome } from "./screens.js";
import { call } from "./server.js";

let recorded = { on: false, lines: [], unsaved: false, remark: null };
let explored = {};
let unsavedFiles = [];
/** The finding's steps, the failures of each that is done, and whether one is being done. */
let replay = null;
let openFile;

const asScenario = (lines) => `${lines.join("\n")}\n`;

/** As a file to download, if they would be lost with the preview. */
export const unsavedSteps = () =>
  recorded.unsaved ? [{ path: "scenario.txt", text: asScenario(recorded.lines) }] : [];

export function setUpSteps(open) {
  openFile = open;
  $("#record").onclick = () => {
    showPanel("steps");
    return recorded.on ? call("stop_recording") : record();
  };
  $("#explore").onclick = () => {
    showPanel("steps");
    return call("explore");
  };
  $("#pick").onclick = () => setPicking($("#pick").ariaPressed !== "true");
  $("#save-steps").onclick = () => saveAsScenario(recorded.lines, (saved) => call("stop_recording", { saved }));
  drawRecording(recorded);
}

async function record() {
  const start = async (discards) => showOutcome(await call("record", { surface: $("#surface").value, discards }));
  await start(false).catch((error) => {
    if (error.code !== "unsaved-steps") throw error;
    ask({ title: "Record anew?", text: error.message, label: "Discard it and record" }, () => start(true));
  });
}

function saveAsScenario(lines, onSaved = async (_lines) => {}) {
  async function write(path, replaces) {
    const made = await call("create", { path, text: asScenario(lines), replaces });
    await onSaved(lines);
    $("#dialog").close();
    await openFile(made.path);
  }

  const text = "Its path. Play it with: orchestrator verify --scenario PATH";
  ask({ title: "Save as a scenario", text, value: "scenario.txt", label: "Save" }, (path) =>
    write(path, false).catch((error) => {
      if (error.code !== "exists") throw error;
      const question = { title: `Replace ${path}?`, text: "It exists already.", label: "Replace" };
      return { question, act: () => write(path, true) };
    }),
  );
}

export function drawRecording(now) {
  recorded = now;
  const { on, lines, remark } = now;
  $("#recorded .note").textContent = remark ?? "";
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

export function setUnsavedFiles(paths) {
  if (paths.join() === unsavedFiles.join()) return;
  unsavedFiles = paths;
  drawExplored();
}

export function drawExplored(now = explored) {
  // The marks of a replay are about the build that it ran on.
  if (now !== explored) replay = null;
  explored = now;
  const { stage, summary = [], since, findings = [], untested = [], notes = [] } = now;
  const note = (sentence) => sentence && el("p.note", {}, sentence);
  const unsaved = `Exploring and replays use the saved files, without your edit of ${unsavedFiles.join(", ")}.`;
  $("#explore").disabled = Boolean(stage);
  $("#tab-steps .count").textContent = findings.filter(({ level }) => level !== "gone").length || "";
  $("#explored").hidden = !stage && !since && !summary.length;
  fill(
    $("#explored"),
    el("h3", {}, "Exploring"),
    unsavedFiles.length && el("p.caution", {}, unsaved),
    untested.length &&
      el(
        "ul",
        {},
        untested.map((row) => problemRow(row, openFile)),
      ),
    [stage, ...summary, since].map(note),
    summary.length && !since && !findings.length && el("p", {}, "It found nothing wrong."),
    el(
      "ul",
      {},
      findings.map((finding, at) => problemRow(finding, openFile, stepsOf(finding.steps, at))),
    ),
    notes.map(note),
  );
}

const replayOf = (steps) => (replay?.steps.join("\n") === steps.join("\n") ? replay : null);

function stepsOf(steps, at) {
  const own = replayOf(steps);
  const row = (line, index) => {
    const failures = own?.failures[index];
    if (!failures) return el("li", {}, el("code", {}, line));
    return el(
      failures.length ? "li.failed" : "li.done",
      {},
      el("code", {}, line),
      failures.map((text) => el("p", {}, text)),
    );
  };
  const goesOn = own && own.failures.length < steps.length;
  const advance = button(goesOn ? ".primary" : "", goesOn ? "Next step" : "Replay", () => step(steps), `replay ${at}`);
  advance.ariaDisabled = String(Boolean(replay?.busy));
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
  const goesOn = replayOf(steps)?.failures.length < steps.length;
  const own = { steps, failures: goesOn ? replay.failures : [], busy: true };
  replay = own;
  drawExplored();
  try {
    const outcome = await (goesOn ? call("step", { line: steps[own.failures.length] }) : call("replay"));
    if (goesOn) own.failures.push(outcome.failures);
    showOutcome(goesOn ? { dialog: outcome.dialog } : outcome);
  } finally {
    own.busy = false;
    drawExplored();
  }
}
