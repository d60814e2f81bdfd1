// Runs in a page, after engines/js/stand-ins.js, with the functions that trace.js has left on its window.
// biome-ignore lint/correctness/noUndeclaredVariables: the two files are joined.
watchStandIns(globalThis.orchestratorStart, globalThis.orchestratorForwarding);
delete globalThis.orchestratorStart;
delete globalThis.orchestratorForwarding;
