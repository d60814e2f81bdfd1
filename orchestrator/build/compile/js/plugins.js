// What esbuild does not know by itself: Sass, an extension's URLs, and imports such as "./panel.css?inline".

import { readFile } from "node:fs/promises";
import path from "node:path";
import { sharedOptions } from "./options.js";
import { sassPlugin } from "./sass.js";
import { tools } from "./tools.js";

const STYLE = /\.(css|scss|sass)$/;

/** `alsoRead` collects the files that plugins read, which esbuild's list of inputs would lack. */
export function pluginsFor(job, alsoRead) {
  return [queryPlugin(job, alsoRead), urlPlugin(job), sassPlugin(job, alsoRead)];
}

function urlPlugin(job) {
  return {
    name: "extension-urls",
    setup(build) {
      build.onResolve({ filter: /^(chrome|moz)-extension:|__MSG_/ }, () => ({ external: true }));
      // A leading slash means the extension's root, never the disk's.
      build.onResolve({ filter: /^\/[^/]/ }, async ({ path: url, kind }) => {
        if (kind === "url-token" && !job.inlineAssets) return { external: true };
        for (const folder of job.urlRoots) {
          const found = await build.resolve(`.${url}`, { kind, resolveDir: path.join(job.root, folder) });
          if (!found.errors.length) return { path: found.path, suffix: found.suffix };
        }
        return kind === "url-token" ? { external: true } : { errors: [{ text: `Could not resolve "${url}"` }] };
      });
    },
  };
}

function queryPlugin(job, alsoRead) {
  return {
    name: "import-queries",
    setup(build) {
      build.onResolve({ filter: /\?(worker|sharedworker|script|react|init)\b/ }, ({ path: specifier }) => ({
        errors: [{ text: `"${specifier}" needs a plugin of another bundler: build with that, and verify its output` }],
      }));
      build.onResolve({ filter: /\?(raw|url|inline)$/ }, async ({ path: specifier, kind, resolveDir }) => {
        if (kind === "url-token") return undefined;
        const [, file, query] = specifier.match(/(.*)\?(\w+)$/s);
        const found = await build.resolve(file, { kind, resolveDir });
        if (found.errors.length) return { errors: [{ text: `Could not resolve "${file}"` }] };
        alsoRead.add(found.path);
        // The path is printed in the bundle, so it must not be absolute.
        return { path: path.relative(job.root, found.path), namespace: query === "raw" ? "text" : query };
      });
      for (const namespace of ["text", "url", "inline"]) {
        build.onLoad({ filter: /./, namespace }, async ({ path: name }) => {
          const file = path.resolve(job.root, name);
          if (namespace === "inline" && STYLE.test(file)) return styleAsText(job, file, alsoRead);
          const asUrl = namespace === "url" && !job.inlineAssets ? "file" : "dataurl";
          return { contents: await readFile(file), loader: namespace === "text" ? "text" : asUrl };
        });
      }
    },
  };
}

async function styleAsText(job, file, alsoRead) {
  const inlining = { ...job, inlineAssets: true };
  try {
    const { outputFiles, metafile } = await tools.esbuild.build({
      ...sharedOptions(job, true),
      entryPoints: [`./${path.relative(job.root, file)}`],
      write: false,
      minifyWhitespace: true,
      plugins: pluginsFor(inlining, alsoRead),
    });
    for (const name of Object.keys(metafile.inputs)) if (!name.startsWith("<")) alsoRead.add(name);
    return { contents: outputFiles[0].text, loader: "text" };
  } catch (failure) {
    if (!failure.errors) throw failure;
    return { errors: failure.errors };
  }
}
