// What a test can ask of a server that is running.

import { ACTIONS } from "./commands.js";
import { CommandFailed, Connection } from "./connection.js";

const snakeCase = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const argumentsOf = (options) => Object.fromEntries(Object.entries(options).map(([key, one]) => [snakeCase(key), one]));
const isOptions = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

export async function askOnce(socket, request, caller) {
  const connection = new Connection(socket);
  try {
    return await connection.ask(request, caller);
  } finally {
    await connection.close();
  }
}

export function clientOf({ socket, engines, choices: defaults }) {
  const run = (command, given = {}) => askOnce(socket, { do: "run", command, arguments: argumentsOf(given) }, run);

  async function install(engine, choices = {}, signal = undefined) {
    const connection = new Connection(socket);
    signal?.addEventListener("abort", () => connection.close());
    try {
      await connection.ask({ do: "install", engine, choices: argumentsOf({ ...defaults, ...choices }) }, install);
    } catch (failure) {
      await connection.close();
      throw failure;
    }
    return previewOn(connection, engine);
  }

  return { engines, run, install };
}

function previewOn(connection, engine) {
  const act = (command, given, caller) => connection.ask({ do: "act", command, arguments: given }, caller);

  function methodFor(name, [command, ...positional]) {
    const method = (...values) => {
      const given = argumentsOf(isOptions(values.at(-1)) ? values.pop() : {});
      if (values.slice(positional.length).some((value) => value !== undefined))
        throw new TypeError(`${name} takes ${[...positional, "an object of options"].join(", then ")}.`);
      for (const [index, value] of values.entries()) if (value !== undefined) given[positional[index]] = value;
      return act(command, given, method);
    };
    return [name, method];
  }

  // The command takes its value as text. Here it is the value itself, which may be an object.
  const expectStorage = (key, value, options = {}) =>
    act("expect-storage", { ...argumentsOf(options), key, value: JSON.stringify(value) }, expectStorage);

  async function finish() {
    try {
      if (connection.isWaiting)
        throw new CommandFailed("test-ended", "A command is still running: is an `await` missing?");
      await connection.ask({ do: "finish" }, finish);
    } finally {
      await connection.close();
    }
  }

  const actions = Object.entries(ACTIONS).map(([name, row]) => methodFor(name, row));
  return { ...Object.fromEntries(actions), expectStorage, engine, finish };
}
