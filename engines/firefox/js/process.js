// Loaded into every process, present and future. Only those that can hold an extension's code are watched.
if (/^(web|extension|prealloc|file)/.test(Services.appinfo.remoteType ?? "")) {
  ChromeUtils.importESModule("resource://orchestrator/observe.js").observe();
}
