import type { Actions, Choices, Commands, Reply } from "./commands.js";

export type { Choices, Commands, Reply };

export type Engine = "chromium" | "firefox";

/** Paths start from `root`. */
export interface Options extends Choices {
  /** The program, or a list of it and its first arguments. Default: `orchestrator`, from PATH. */
  program?: string | string[];
  /** The workspace. Default: Vitest's root, or else the current folder. */
  root?: string;
  /** Default: the `engine` setting, which is both. */
  engine?: Engine | "both";
  /** First run the project's own build, if it has one. Default: true. */
  build?: boolean;
  /** Show the browsers' windows. */
  headed?: boolean;
  /** Write each `expectScreenshot`'s reference anew. Default: true under `vitest --update`. */
  updateScreenshots?: boolean;
  /** At the end, write which of the extension's functions ran to this file, as LCOV. */
  coverage?: string;
}

type StorageOptions = Omit<Commands["expect-storage"]["arguments"], "key" | "value" | "engine">;

/** The extension, newly installed in one real browser. */
export interface Preview extends Omit<Actions, "expectStorage"> {
  readonly engine: Engine;
  /** Wait until `key`, which may be a dotted path, holds `value`. With `absent` or `atLeast`, it may be undefined. */
  expectStorage(key: string, value: unknown, options?: StorageOptions): Promise<Reply.Met>;
}

type Given<Arguments> = Record<never, never> extends Arguments ? [options?: Arguments] : [options: Arguments];

/** Runs a command as a shell would. A refusal is thrown. A FAIL is a reply, with its `verdict` and `exit_code`. */
export type Run = <Name extends keyof Commands>(
  command: Name,
  ...given: Given<Commands[Name]["arguments"]>
) => Promise<Commands[Name]["reply"]>;

export interface Installation extends Preview {
  /** Frees the browser. Throws if the extension had errors that the test has not read. */
  finish(): Promise<void>;
}

export interface Orchestrator {
  readonly engines: Engine[];
  install(engine: Engine, choices?: Choices, signal?: AbortSignal): Promise<Installation>;
  run: Run;
  /** Runs the project's own build again. */
  rebuild(): Promise<void>;
  /** Closes every browser. */
  stop(): Promise<void>;
}

/** A command was refused, or an expectation was not met. */
export class CommandFailed extends Error {
  /** The command line's code, such as `no-match`. */
  readonly code: string;
  /** The whole reply, if `run` was refused. */
  readonly reply?: Reply.Error & Record<string, unknown>;
}

/** Starts orchestrator, and builds the extension. */
export function start(options?: Options): Promise<Orchestrator>;
