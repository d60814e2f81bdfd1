var kept;
function greet() { return "one"; }
function helper() { return "helper one"; }
function callsHelper() { return helper(); }
function lazy() { lazy = () => "cached"; return "computed"; }
function countDown(n) { return n && countDown(n - 1); }
