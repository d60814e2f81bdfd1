"""The npm package for tests in TypeScript, and the process that runs its browsers."""
