// Our own copies of the compilers. A project's copies are never loaded.

import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const folders = {};

export const SASS_MISSING = "sass-missing";

export const tools = {
  locate(found) {
    Object.assign(folders, found);
  },
  get esbuild() {
    return require(folders.esbuild);
  },
  get sass() {
    if (!folders.sass) throw new Error(SASS_MISSING);
    return require(folders.sass);
  },
};
