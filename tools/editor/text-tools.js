// What the Code tab takes to merge edits and to read Markdown. After a change here, run tools/bundle_editor.py.
export { decodeHTMLStrict } from "entities";
export { Lexer } from "marked";
export { diff3Merge, diffComm } from "node-diff3";
