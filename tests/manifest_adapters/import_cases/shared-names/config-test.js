const CONFIG = "test";
var mode = "test";
