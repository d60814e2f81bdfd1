var early = hoisted();
var plain = 1, unset
;[plain] = [plain + 1]
if (plain) { var nested = "nested"; let blockScoped = 1; }
for (var index = 0; index < 3; index++);
for (let step = 0; step < 1; step++);
for (var key in { only: 1 });
for (var [item] of [["item"]]);
try { throw 1; } catch { var caught = true; }
var { first, second: renamed, fallback = "fallback", ...rest } = { first: 1, second: 2, other: 3 };
const [head, , ...tail] = [1, 2, 3, 4] // no semicolon
const fixed = "fixed", arrow = () => {};
let counter = 0, blank
class Shape { static { var inStaticBlock = 1; } } // a comment
class Square extends Shape { sides = 4; }
function hoisted() { var local = "hoisted"; return local; } // a comment
function next() { return ++counter; }
function* numbers() { yield 1; }
async function later() {}
if (true) { function inBlock() { return "block"; } }
function callsInBlock() { return inBlock(); }
