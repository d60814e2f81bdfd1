// Compiles Sass for esbuild. Sass is slow, so a result is kept until one of its files changes.

import { statSync } from "node:fs";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { tools } from "./tools.js";

const compiled = new Map();

export function sassPlugin(job, alsoRead) {
  return {
    name: "sass",
    setup(build) {
      build.onLoad({ filter: /\.s[ac]ss$/, namespace: "file" }, ({ path: file }) => {
        try {
          const { css, files } = compile(job, file);
          for (const each of files) alsoRead.add(each);
          return { contents: css, loader: /\.module\.\w+$/.test(file) ? "local-css" : "css" };
        } catch (error) {
          return { errors: [describe(error, file)] };
        }
      });
    },
  };
}

function compile(job, file) {
  const known = compiled.get(file);
  if (known && known.stamp === stampOf(known.files)) return known;
  const { sass } = tools;
  const packages = job.urlRoots.map((folder) => path.join(job.root, folder, "node_modules"));
  const tilde = {
    findFileUrl: (url) =>
      url.startsWith("~") ? pathToFileURL(path.join(job.root, "node_modules", url.slice(1))) : null,
  };
  const { css, loadedUrls } = sass.compile(file, {
    loadPaths: [job.root, ...packages],
    importers: [new sass.NodePackageImporter(job.root), tilde],
    logger: sass.Logger.silent,
  });
  const files = loadedUrls.map((url) => fileURLToPath(url));
  compiled.set(file, { css, files, stamp: stampOf(files) });
  return compiled.get(file);
}

function stampOf(files) {
  return files
    .map((file) => {
      const info = statSync(file, { throwIfNoEntry: false });
      return `${info?.ino} ${info?.size} ${info?.mtimeMs} ${info?.ctimeMs}`;
    })
    .join();
}

function describe(error, file) {
  if (!error.span) return { text: error.message };
  const { url, start } = error.span;
  const place = { file: url ? fileURLToPath(url) : file, line: start.line + 1, column: start.column + 1 };
  return { text: error.sassMessage, detail: { place } };
}
