/* A licence comes before the directive. */
"another directive";
'use strict'
var strictVariable = 1;
function thisInStrict() { return this; }
{ function inStrictBlock() {} }
seen.strict = [this === self, thisInStrict() === undefined, self.strictVariable, typeof arguments];
try { undeclared = 1; } catch (error) { seen.undeclared = error.name; }
