// Answers each line of JSON on standard input with one on standard output, and ends when the input closes.

import process from "node:process";
import { createInterface } from "node:readline";
import { bundle, forget } from "./bundle.js";
import { tools } from "./tools.js";

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  tools.locate(request.tools);
  await forget(request.forget);
  process.stdout.write(`${JSON.stringify(await bundle(request.job))}\n`);
}
process.exit(0);
