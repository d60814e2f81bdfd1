// Requests to `orchestrator js-server`: a line of JSON each way, answered in order.

import { createConnection } from "node:net";
import { createInterface } from "node:readline";

export class CommandFailed extends Error {
  name = "CommandFailed";

  constructor(code, sentence) {
    super(`${code}: ${sentence}`);
    this.code = code;
  }
}

export class Connection {
  #socket;
  #waiting = [];
  #closed;
  #whyClosed = { code: "preview-died", message: "orchestrator has ended. Its message, if any, is above." };

  constructor(path) {
    this.#socket = createConnection(path);
    // "close" follows each error.
    createInterface({ input: this.#socket })
      .on("line", (line) => this.#waiting.shift()?.(JSON.parse(line)))
      .on("error", () => {});
    this.#socket.on("error", () => {});
    this.#closed = new Promise((resolve) => this.#socket.on("close", resolve));
  }

  get isWaiting() {
    return this.#waiting.length > 0;
  }

  // `caller` is the function that the test called. A failure's stack starts at the line that called it.
  async ask(request, caller) {
    const origin = new Error();
    Error.captureStackTrace(origin, caller);
    this.#socket.write(`${JSON.stringify(request)}\n`);
    const reply = await Promise.race([
      new Promise((resolve) => this.#waiting.push(resolve)),
      this.#closed.then(() => ({ error: this.#whyClosed })),
    ]);
    if (!reply.error) return reply;
    const failure = new CommandFailed(reply.error.code, [reply.error.message, reply.output].filter(Boolean).join("\n"));
    failure.stack = origin.stack.replace(/^Error.*/, () => `${failure.name}: ${failure.message}`);
    // Only there does the reply say more, such as a verdict. A reporter prints all of it.
    throw request.do === "run" ? Object.assign(failure, { reply }) : failure;
  }

  // The server closes its side once the browser is free. It is not waited for while a request is open.
  async close() {
    this.#whyClosed = { code: "test-ended", message: "The test ended before this command did." };
    if (this.isWaiting) this.#socket.destroy();
    else this.#socket.end();
    await this.#closed;
  }
}
