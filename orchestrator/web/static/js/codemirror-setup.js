// How CodeMirror is configured, for the editor and for diffs. Its colours are in editor.css.

import * as cm from "../vendor/codemirror.js";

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

// Where the user has removed the lines, the one that follows them is marked.
function markingClashes(clashes) {
  const mark = cm.Decoration.line({ class: "clash" });
  const numbersOf = ({ line, mine }) => Array.from({ length: mine.length || 1 }, (_, at) => line + at);
  return cm.EditorView.decorations.of(({ state: { doc } }) => {
    const numbers = clashes().flatMap(numbersOf);
    return cm.Decoration.set(numbers.map((number) => mark.range(doc.line(Math.min(number, doc.lines)).from)));
  });
}

export function editing(path, text, clashes) {
  return [
    reading(path),
    markingClashes(clashes),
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
