// Replaces `import.meta.url` as the base of a URL, which a classic script does not have.
globalThis.chrome?.runtime?.getURL?.("/") ?? location.href;
