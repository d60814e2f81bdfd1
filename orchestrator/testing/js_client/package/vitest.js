// Vitest's `test`, run once in each engine.

import { inject, test as plainTest } from "vitest";
import { clientOf } from "./client.js";

export { CommandFailed } from "./connection.js";

const MODIFIERS = ["concurrent", "fails", "only", "sequential", "skip", "todo"];
const FACTORIES = ["each", "extend", "for", "override", "runIf", "skipIf"];

const address = inject("orchestratorServer");
if (!address)
  throw new Error('Add `plugins: [orchestrator()]` to vitest.config.ts, from "orchestrator-client/config".');
const client = clientOf(address);

// A test's name is the one thing that every form of `test` hands on to its fixtures.
const suffixOf = (engine) => ` [${engine}]`;

function inEachEngine(api) {
  return new Proxy(api, {
    apply(target, self, [name, ...rest]) {
      const title = typeof name === "function" ? name.name : name;
      for (const engine of client.engines) Reflect.apply(target, self, [title + suffixOf(engine), ...rest]);
    },
    get(target, key) {
      if (MODIFIERS.includes(String(key)) && target[key]) return inEachEngine(target[key]);
      if (FACTORIES.includes(String(key)) && target[key]) return (...given) => inEachEngine(target[key](...given));
      return target[key];
    },
  });
}

export const run = client.run;

// Not a fixture for `test.extend` to replace: in Vitest 3 the fixtures that use it would keep the old value.
export const testWith = (choices) =>
  inEachEngine(
    plainTest.extend({
      engine: ({ task }, use) => use(client.engines.find((engine) => task.name.endsWith(suffixOf(engine)))),
      preview: ({ engine, signal }, use) => installedFor(engine, choices, signal, use),
    }),
  );

export const test = testWith({});

async function installedFor(engine, choices, signal, use) {
  // Not `signal.aborted`, which stays true when a test is tried again.
  let wasCutShort = false;
  signal.addEventListener("abort", () => {
    wasCutShort = true;
  });
  const { finish, ...preview } = await client.install(engine, choices, signal).catch(withoutStack);
  await use(preview);
  if (!wasCutShort) await finish().catch(withoutStack);
}

// No line of the test caused it, and Vitest would show one of ours.
function withoutStack(failure) {
  throw Object.assign(failure, { stack: `${failure.name}: ${failure.message}` });
}
