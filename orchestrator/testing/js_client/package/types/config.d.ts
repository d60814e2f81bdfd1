import type { Options } from "./index.js";

/** Builds the extension before the tests, and closes the browsers after them. */
export function orchestrator(options?: Options): { name: string };
