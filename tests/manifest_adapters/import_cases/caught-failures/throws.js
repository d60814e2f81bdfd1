var reached = true;
throw new RangeError("stop");
var unreached = true;
function declaredLater() { return "hoisted"; }
