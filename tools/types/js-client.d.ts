// Generated when the package is written.
declare module "*/commands.js" {
  export const PROTOCOL: number;
  export const ACTIONS: Record<string, [string, ...string[]]>;
}

declare module "vitest";
