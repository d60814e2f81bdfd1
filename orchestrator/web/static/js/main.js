// Joins the parts of the page to what the preview sends.

import { setUpArranging } from "./arranging.js";
import { drawAttention } from "./attention.js";
import { Buffers } from "./buffers.js";
import { drawCheckpoints } from "./checkpoints.js";
import { arrangeEntries, drawBusy, drawEntry, setUpConsole } from "./console.js";
import { download, setUpDialog, showReview } from "./dialog.js";
import { $, el, fill, showTrouble } from "./dom.js";
import { Drafts } from "./drafts.js";
import { editorPane } from "./editor-pane.js";
import { setUpLayout, showView } from "./layout.js";
import { drawPreviews } from "./previews.js";
import { allProblems, drawDiagnostics } from "./problems.js";
import { drawPictures, showOutcome } from "./screens.js";
import { call, follow, Refusal } from "./server.js";
import { drawExplored, drawRecording, setUnsavedFiles, setUpSteps, unsavedSteps } from "./steps.js";
import { Tree } from "./tree.js";
import { setUpZoom } from "./zoom.js";
import { setFilesToChoose } from "./choices.js";

const FIRST_FILES = ["manifest.json", "src/manifest.json"];

const sent = {
  previews: { cards: [], diagnostics: [], surfaces: [], surface: null, problem: null, adapted: true },
  check: "checking",
  findings: [],
  marked: [],
  starters: [],
  explored: {},
};
const buffers = new Buffers();
const tree = new Tree(openFile);
const offerStarters = editorPane(buffers, openFile);
let connected = true;
let resumed;
let begun = false;
let problems = [];

async function openFile(path, line, column) {
  showView("editor");
  await buffers.show(path);
  underline();
  if (buffers.current.editable) {
    if (line) buffers.current.goTo(line, column);
    buffers.current.view.focus();
  }
  if (sent.marked.includes(path)) await call("opened", { paths: [path] });
}

function save() {
  showTrouble("");
  return buffers.save();
}

function underline() {
  const { current } = buffers;
  if (!current) return;
  const notRun = Object.entries(sent.explored.notRun ?? {}).find(([file]) => file === current.path)?.[1] ?? [];
  const hints = notRun.map((line) => ({ line, level: "hint", message: "A function here never ran while exploring." }));
  const placed = problems.flatMap((problem) => (problem.places ?? [{}]).map((place) => ({ ...problem, ...place })));
  current.underline([...placed.filter(({ file, line }) => file === current.path && line), ...hints]);
}

function drawFiles() {
  const unsaved = buffers.unsaved.map(({ path }) => path);
  const { marked, workspace } = sent;
  const label = unsaved.length ? ["Save & rebuild ", el("span.count", {}, `${unsaved.length}`)] : "Saved";
  fill($("#save"), label);
  $("#save").disabled = !unsaved.length || buffers.saving || !connected;
  $("#rescue").hidden = !unsaved.length && !buffers.setAside.length && !unsavedSteps().length;
  setUnsavedFiles(unsaved);
  tree.setState({ current: buffers.current?.path, unsaved: new Set(unsaved), marked: new Set(marked) });
  drawAttention(marked, buffers, openFile);
  document.title = `${marked.length ? `(${marked.length}) ` : ""}Code · ${workspace?.name ?? ""}`;
}

function drawVerdicts() {
  drawPreviews(sent.previews, connected ? sent.check : "gone", openFile);
  problems = sent.starters.length ? [] : allProblems(sent.previews.diagnostics, sent.findings);
  drawDiagnostics(problems, openFile);
  underline();
}

const ON_SECTION = {
  workspace({ name, path }) {
    Object.assign($("#workspace"), { textContent: name, title: path });
    resumed ??= buffers.resume(new Drafts(path));
  },
  async files(list) {
    tree.setFiles(list);
    setFilesToChoose(list);
    await resumed;
    const first = FIRST_FILES.find((path) => list.paths.includes(path));
    if (first && !begun && !buffers.current) await buffers.show(first).then(underline);
    begun ||= Boolean(first);
  },
  changes: () => buffers.catchUp(),
  starters(offered) {
    document.body.classList.toggle("empty", offered.length > 0);
    offerStarters(offered);
    drawVerdicts();
  },
  explored(found) {
    drawExplored(found);
    underline();
  },
  recording: drawRecording,
  pictures: drawPictures,
  marked: drawFiles,
  previews: drawVerdicts,
  check: drawVerdicts,
  findings: drawVerdicts,
  timeline: drawCheckpoints,
  busy: drawBusy,
};

function focusOn(view, selector) {
  showView(view);
  $(selector).focus();
}

const SHORTCUTS = { s: save, p: () => focusOn("files", "#filter"), k: () => focusOn("side", "#line") };

addEventListener("keydown", (event) => {
  const action = (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey;
  const shortcut = action && SHORTCUTS[event.key.toLowerCase()];
  if (!shortcut || event.defaultPrevented) return;
  event.preventDefault();
  shortcut();
});
addEventListener("beforeunload", (event) => {
  // Without the preview, this address cannot be loaded again.
  if (!buffers.store() || (!connected && buffers.unsaved.length + unsavedSteps().length)) event.preventDefault();
});
addEventListener("pagehide", () => buffers.store());
addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refusal)) return;
  event.preventDefault();
  if (connected) showTrouble(event.reason.message, event.reason.code);
});

$("#save").onclick = save;
$("#review").onclick = () => showReview(openFile);
$("#surface").onchange = ({ target }) => call("surface", { surface: target.value });
$("#recheck").onclick = () => call("check");
$("#reset").onclick = async () => showOutcome(await call("reset", { surface: $("#surface").value }));
$("#enlarge").onclick = ({ target }) => {
  target.ariaPressed = document.body.classList.toggle("enlarged");
};
$("#rescue").onclick = () => [...buffers.unsaved, ...buffers.setAside, ...unsavedSteps()].forEach(download);
$("#trouble button").onclick = () => showTrouble("");

setUpLayout();
setUpDialog();
setUpZoom();
setUpConsole();
setUpSteps(openFile);
setUpArranging(tree, buffers, openFile);
buffers.addEventListener("change", drawFiles);
follow(
  (name, value) => {
    if (name.startsWith("entry ")) return drawEntry(value);
    if (name === "entries") return arrangeEntries(value);
    sent[name] = value;
    ON_SECTION[name](value);
  },
  (open) => {
    connected = open;
    $("#gone").hidden = open;
    if (!open) sent.check = "checking";
    drawFiles();
    drawVerdicts();
  },
);
