// Vitest runs this once, before any test file.

import { resolve } from "node:path";
import process from "node:process";
import { startServer } from "./server.js";

// With Vitest's variables, the project's build would not be the one that ships.
const isOfVitest = ([name, value]) =>
  /^(VITEST(_.*)?|TEST|MODE|DEV|PROD|SSR|BASE_URL)$/.test(name) || (name === "NODE_ENV" && value === "test");

export default async function setup(project) {
  const options = project.getProvidedContext().orchestratorOptions;
  const env = Object.fromEntries(Object.entries(process.env).filter((variable) => !isOfVitest(variable)));
  const root = resolve(project.config.root, options.root ?? ".");
  // As `vitest --update` asks.
  const updateScreenshots = project.globalConfig.snapshotOptions.updateSnapshot === "all";
  const server = await startServer({ updateScreenshots, ...options, root }, env);
  project.provide("orchestratorServer", server.address);
  project.onTestsRerun(server.rebuild);
  return server.stop;
}
