import type { TestAPI } from "vitest";
import type { Choices, Engine, Preview, Run } from "./index.js";

export { CommandFailed } from "./index.js";

export interface Fixtures {
  /** The extension, newly installed. Its errors fail the test. */
  preview: Preview;
  engine: Engine;
}

/** Vitest's `test`, run once in each engine. */
export const test: TestAPI<Fixtures>;

/** The same, with these in place of the plugin's options. */
export function testWith(choices: Choices): TestAPI<Fixtures>;

export const run: Run;
