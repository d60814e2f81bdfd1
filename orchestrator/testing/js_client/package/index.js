// The client for any test runner or script.

import process from "node:process";
import { clientOf } from "./client.js";
import { startServer } from "./server.js";

export { CommandFailed } from "./connection.js";

export async function start(options = {}) {
  const { address, rebuild, stop } = await startServer(options, process.env);
  return { ...clientOf(address), rebuild, stop };
}
