// How CodeMirror is configured, for the editor and for diffs. Its colours are in editor.css.

import * as cm from "../vendor/codemirror.js";
import { clashesIn } from "./merge.js";

/** @type {[RegExp, () => Untyped][]} */
const LANGUAGES = [
  [/\.[cm]?jsx?$/i, () => cm.javascript({ jsx: true })],
  [/\.[cm]?ts$/i, () => cm.javascript({ typescript: true })],
  [/\.tsx$/i, () => cm.javascript({ typescript: true, jsx: true })],
  [/\.(jsonc?|map)$/i, cm.json],
  [/\.(html?|svg|xml|vue|svelte)$/i, cm.html],
  [/\.(s?css|less)$/i, cm.css],
  [/\.(md|markdown)$/i, cm.markdown],
  [/\.toml$/i, () => cm.StreamLanguage.define(cm.toml)],
];
const NONCE = /** @type {HTMLScriptElement} */ (document.querySelector("script[nonce]")).nonce;
const DIFF = { diffConfig: { scanLimit: 5000, timeout: 500 } };

function reading(path) {
  return [
    cm.EditorView.cspNonce.of(NONCE),
    cm.EditorView.contentAttributes.of({ "aria-label": path }),
    cm.EditorView.lineWrapping,
    cm.lineNumbers(),
    cm.highlightSpecialChars(),
    cm.syntaxHighlighting(cm.classHighlighter),
    LANGUAGES.find(([pattern]) => pattern.test(path))?.[1]() ?? [],
  ];
}

const markingClashes = cm.EditorView.decorations.compute(["doc"], ({ doc }) => {
  const marks = [];
  for (const { from, between, to } of clashesIn(doc.toString())) {
    for (let at = from; at < to; at = doc.lineAt(at).to + 1)
      marks.push(cm.Decoration.line({ class: at < between ? "clash-mine" : "clash-theirs" }).range(at));
  }
  return cm.Decoration.set(marks, true);
});

export function editing(path, text) {
  return [
    reading(path),
    markingClashes,
    cm.history(),
    cm.foldGutter(),
    cm.drawSelection(),
    cm.EditorState.allowMultipleSelections.of(true),
    cm.indentUnit.of(text.match(/^(\t| {4}| {2})(?=[^\s*])/m)?.[1] ?? "  "),
    cm.indentOnInput(),
    cm.bracketMatching(),
    cm.closeBrackets(),
    cm.autocompletion({ activateOnTyping: false }),
    cm.highlightActiveLine(),
    cm.highlightActiveLineGutter(),
    cm.highlightSelectionMatches(),
    cm.search({ top: true }),
    cm.keymap.of([
      ...cm.closeBracketsKeymap,
      ...cm.defaultKeymap,
      ...cm.searchKeymap,
      ...cm.historyKeymap,
      ...cm.foldKeymap,
      ...cm.lintKeymap,
      cm.indentWithTab,
    ]),
  ];
}

export function diffView(path, before, after) {
  const collapseUnchanged = { margin: 3, minSize: 4 };
  return new cm.EditorView({
    doc: after,
    extensions: [
      reading(path),
      cm.EditorState.readOnly.of(true),
      cm.EditorView.editable.of(false),
      cm.unifiedMergeView({ ...DIFF, original: before, mergeControls: false, collapseUnchanged }),
    ],
  });
}
