// Joins an unsaved edit and another writer's. Where they overlap, the text holds both between markers, as in git.

import { diff3Merge, diffComm } from "../vendor/text-tools.js";

const [MINE, BETWEEN, THEIRS] = ["<<<<<<< your edit", "=======", ">>>>>>> on disk"];
const SIDE = `((?:(?!${MINE}\\n|${BETWEEN}\\n|${THEIRS}\\n?).*\\n)*)`;
const CLASH = new RegExp(`^${MINE}\\n${SIDE}${BETWEEN}\\n${SIDE}${THEIRS}$(\\n?)`, "gm");
const MOST_WORDS_COMPARED = 4000;

/** `base` is what both began from. Where that is not known, every place at which they differ is a clash. */
export function merge(base, mine, theirs) {
  const sides = [mine, base ?? mine, theirs].map((text) => text.split("\n"));
  // Only the middle is compared, since the comparison's time grows fast with a file's length.
  const shortest = Math.min(...sides.map((lines) => lines.length));
  const isShared = (at) => sides.every((lines) => lines.at(at) === sides[0].at(at));
  let [head, tail] = [0, 0];
  while (head < shortest && isShared(head)) head++;
  while (head + tail < shortest && isShared(-1 - tail)) tail++;
  const [a, o, b] = sides.map((lines) => lines.slice(head, lines.length - tail));
  const middle =
    base == null
      ? diffComm(a, b).flatMap((part) => part.common ?? marked(part.buffer1, part.buffer2))
      : diff3Merge(a, o, b).flatMap(({ ok, conflict }) => ok ?? byWords(conflict) ?? marked(conflict.a, conflict.b));
  return [sides[0].slice(0, head), middle, sides[0].slice(sides[0].length - tail)].flat().join("\n");
}

const marked = (mine, theirs) => [MINE, mine, BETWEEN, theirs, THEIRS].flat();

// Edits on lines that touch need not overlap.
function byWords({ a, o, b }) {
  const [mine, base, theirs] = [a, o, b].map((lines) => `\n${lines.join("\n")}\n`.match(/[\p{L}\p{N}_]+|./gsu));
  if (![a, o, b].every((lines) => lines.length) || mine.length + theirs.length > MOST_WORDS_COMPARED) return null;
  const parts = diff3Merge(mine, base, theirs);
  const text = parts.every(({ ok }) => ok) && parts.flatMap(({ ok }) => ok).join("");
  return text ? text.replace(/^\n|\n$/g, "").split("\n") : null;
}

/** Each with its place in the text, and what takes that place for each choice. */
export function clashesIn(text) {
  if (!text.includes(THEIRS)) return [];
  return [...text.matchAll(CLASH)].map(({ 0: whole, 1: mine, 2: theirs, 3: ending, index }) => {
    const ended = (lines) => (ending ? lines : lines.replace(/\n$/, ""));
    const keeping = { mine: ended(mine), theirs: ended(theirs), both: ended(mine + theirs) };
    return { from: index, between: index + MINE.length + 1 + mine.length, to: index + whole.length, keeping };
  });
}
