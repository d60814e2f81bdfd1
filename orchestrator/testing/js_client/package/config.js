// The plugin for vitest.config.ts.

import { fileURLToPath } from "node:url";

// A test may have to start its browser, and Vitest's own limit is 5 seconds.
const TIME_LIMIT = 120_000;

export function orchestrator(options = {}) {
  return {
    name: "orchestrator",
    config: ({ test }) => ({
      // npm links a package that is a folder, and that folder may lie where no `vitest` can be found.
      resolve: { dedupe: ["vitest"] },
      test: {
        globalSetup: [fileURLToPath(new URL("./global-setup.js", import.meta.url))],
        provide: { orchestratorOptions: options },
        testTimeout: test?.testTimeout ?? TIME_LIMIT,
        hookTimeout: test?.hookTimeout ?? TIME_LIMIT,
      },
    }),
  };
}
