function thisInSloppy() { return this; }
"use strict";
leaked = "leaked";
with ({ inner: 1 }) seen.sloppy = [this === self, thisInSloppy() === self, inner];
