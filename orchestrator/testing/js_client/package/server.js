// Starts and stops `orchestrator js-server`.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { askOnce } from "./client.js";
import { PROTOCOL } from "./commands.js";
import { CommandFailed } from "./connection.js";

export async function startServer({ program = "orchestrator", root = ".", path = ".", ...options }, env) {
  const { engine, build = true, headed, updateScreenshots, coverage, ...choices } = options;
  const flags = [
    engine && `--engine=${engine}`,
    build && "--build",
    headed && "--headed",
    updateScreenshots && "--update-screenshots",
    coverage && `--coverage=${coverage}`,
  ];
  const [file, ...first] = [program].flat();
  const words = [...first, "-C", resolve(root), "js-server", ...flags.filter(Boolean), "--", path];
  const child = spawn(file, words, { cwd: root, env, stdio: ["pipe", "pipe", "inherit"] });
  await once(child, "spawn").catch((error) => {
    const mend = "Put orchestrator on PATH, or give its path as the option `program`.";
    throw new CommandFailed("no-program", `${file} could not be started in ${root} (${error.code}). ${mend}`);
  });
  const ended = once(child, "exit");
  const failure = (status) => new CommandFailed("preview-died", `${file} ended with status ${status}: see above.`);

  async function stop() {
    child.stdin.end();
    const [status, signal] = await ended;
    if (status !== 0) throw failure(status ?? signal);
  }

  const [line] = await Promise.race([once(createInterface({ input: child.stdout }), "line"), ended.then(() => [])]);
  if (!line) throw failure(child.exitCode ?? child.signalCode);
  const { protocol, socket, engines } = JSON.parse(line);
  if (protocol !== PROTOCOL) {
    await stop();
    throw new CommandFailed("other-version", "This client is from another orchestrator: run `js-client` again.");
  }
  const rebuild = async () => void (await askOnce(socket, { do: "build" }));
  await rebuild();
  return { address: { socket, engines, choices }, rebuild, stop };
}
