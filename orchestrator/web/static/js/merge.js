// Joins an unsaved edit and another writer's. The three texts stay apart, so no marker is ever written into one.
//
// An edit is {base, text}. `base` is the file as the edit last took it in: it differs from the disk only at a clash,
// where it keeps the lines that both writers began from.

import { diff3Merge, diffComm } from "../vendor/text-tools.js";

const MOST_WORDS_COMPARED = 4000;
const MOST_LINES_PAIRED = 200;
// No text file holds this character, so both sides differ from it.
const UNKNOWN_LINE = "\0";

const isSame = (a, b) => a.length === b.length && a.every((line, at) => line === b[at]);
const isPending = ({ base, mine, theirs }) => !isSame(theirs, base) && !isSame(theirs, mine);
const agreed = (lines) => ({ base: lines, mine: lines, theirs: lines });

/** The edit, with each change of `disk` that does not overlap it. */
export function merge(edit, disk) {
  return joined(partsOf(edit, disk).flatMap((part) => merged(part) ?? split(part).map((one) => merged(one) ?? one)));
}

/** The changes of `disk` that the edit has not taken in. `line` is where `mine` begins in its text, from 1. */
export function clashesOf(edit, disk) {
  const clashes = [];
  let line = 1;
  for (const part of partsOf(edit, disk).flatMap(split)) {
    if (isPending(part)) clashes.push({ line, mine: part.mine, theirs: part.theirs });
    line += part.mine.length;
  }
  return clashes;
}

/** The edit, with its first clash settled. `side` is mine, theirs or both. */
export function settle(edit, disk, side) {
  const parts = partsOf(edit, disk).flatMap(split);
  const at = parts.findIndex(isPending);
  const { mine, theirs } = parts[at];
  return joined(parts.with(at, { base: theirs, theirs, mine: { mine, theirs, both: [...mine, ...theirs] }[side] }));
}

/** For a text whose base is not known: every place at which it differs from the disk is then a clash. */
export function unknownBase(text, disk) {
  return diffComm(text.split("\n"), disk.split("\n"))
    .flatMap(({ common }) => common ?? UNKNOWN_LINE)
    .join("\n");
}

function joined(parts) {
  return {
    base: parts.flatMap((part) => (isPending(part) ? part.base : part.theirs)).join("\n"),
    text: parts.flatMap((part) => part.mine).join("\n"),
  };
}

/** The three texts, cut into parts that stand for each other. Changes that touch are in one part. */
function partsOf(edit, disk) {
  const [base, mine, theirs] = [edit.base, edit.text, disk].map((text) => text.split("\n"));
  const changes = [...changesTo(base, mine, "mine"), ...changesTo(base, theirs, "theirs")];
  changes.sort((a, b) => a.from - b.from);
  const parts = [];
  const shift = { mine: 0, theirs: 0 };
  let end = 0;
  for (let next = 0; next < changes.length; ) {
    const { from } = changes[next];
    const before = { ...shift };
    parts.push(agreed(base.slice(end, from)));
    for (end = from; changes[next]?.from <= end; next++) {
      const { side, to, growth } = changes[next];
      end = Math.max(end, to);
      shift[side] += growth;
    }
    parts.push({
      base: base.slice(from, end),
      mine: mine.slice(from + before.mine, end + shift.mine),
      theirs: theirs.slice(from + before.theirs, end + shift.theirs),
    });
  }
  return [...parts, agreed(base.slice(end))];
}

/** Each has its place in `base`. Only the middle is compared, since that takes long for a long file. */
function changesTo(base, lines, side) {
  const [head, tail] = sharedEnds(base, lines);
  const middleOf = (all) => all.slice(head, all.length - tail);
  const changes = [];
  let from = head;
  for (const { common, buffer1, buffer2 } of diffComm(middleOf(base), middleOf(lines))) {
    const to = from + (common ?? buffer1).length;
    if (!common) changes.push({ side, from, to, growth: buffer2.length - buffer1.length });
    from = to;
  }
  return changes;
}

/** How many items two lists, or two strings, share at their start and at their end. */
function sharedEnds(a, b) {
  const shortest = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shortest && a[head] === b[head]) head++;
  while (head + tail < shortest && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return [head, tail];
}

/** Null if the two sides overlap. */
function merged(part) {
  if (!isPending(part)) return part;
  const mine = isSame(part.mine, part.base) ? part.theirs : byWords(part);
  return mine && { base: part.theirs, mine, theirs: part.theirs };
}

// Edits on lines that touch need not overlap.
function byWords(part) {
  const sides = [part.mine, part.base, part.theirs];
  const [mine, base, theirs] = sides.map((lines) => `\n${lines.join("\n")}\n`.match(/[\p{L}\p{N}_]+|./gsu));
  if (!sides.every((lines) => lines.length) || mine.length + theirs.length > MOST_WORDS_COMPARED) return null;
  const parts = diff3Merge(mine, base, theirs);
  const text = parts.every(({ ok }) => ok) && parts.flatMap(({ ok }) => ok).join("");
  return text ? text.replace(/^\n|\n$/g, "").split("\n") : null;
}

// A change next to a clash is no part of it, and must outlast the choice of a side. So a part is cut around each line
// that can still be recognised on both sides.
function split(part) {
  if (!isPending(part) || Object.values(part).some((lines) => lines.length > MOST_LINES_PAIRED)) return [part];
  for (const [base, line] of part.base.entries()) {
    const at = { base, mine: mostAlike(line, part.mine), theirs: mostAlike(line, part.theirs) };
    if (at.mine < 0 || at.theirs < 0) continue;
    const cut = (take) =>
      Object.fromEntries(Object.entries(part).map(([side, lines]) => [side, take(lines, at[side])]));
    const after = split(cut((lines, index) => lines.slice(index + 1)));
    return [cut((lines, index) => lines.slice(0, index)), cut((lines, index) => [lines[index]]), ...after];
  }
  return [part];
}

/** The index of the one that shares most of `line`, or -1 if none shares more than half. */
function mostAlike(line, lines) {
  const scores = lines.map((other) => sharedEnds(line.trim(), other.trim()).reduce((head, tail) => head + tail));
  const best = Math.max(...scores);
  return 2 * best > line.trim().length ? scores.indexOf(best) : -1;
}
