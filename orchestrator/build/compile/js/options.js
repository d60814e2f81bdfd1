// What esbuild is told for each kind of output.

import path from "node:path";

export const PAGE_ENTRY = "<page>";

const ASSETS = `png jpg jpeg gif svg webp avif ico bmp apng cur ttf otf woff woff2 eot
  mp3 wav ogg opus flac m4a mp4 webm vtt pdf wasm`.split(/\s+/);
const TEXTS = ["txt", "md", "html", "csv"];
const FORMATS = { module: "esm", wrapped: "iife" };
const ENVIRONMENT = { MODE: "production", PROD: true, DEV: false, SSR: false, BASE_URL: "/" };

export function sharedOptions(job, inlineAssets) {
  return {
    absWorkingDir: job.root,
    bundle: true,
    target: ["chrome120", "firefox128"],
    logLevel: "silent",
    metafile: true,
    loader: {
      ".js": "jsx",
      ...Object.fromEntries(ASSETS.map((suffix) => [`.${suffix}`, inlineAssets ? "dataurl" : "file"])),
      ...Object.fromEntries(TEXTS.map((suffix) => [`.${suffix}`, "text"])),
    },
  };
}

export function optionsFor(job, variant, folder) {
  return {
    ...sharedOptions(job, job.inlineAssets),
    ...entryOf(job),
    ...job.jsx,
    bundle: variant !== "script",
    format: FORMATS[variant],
    outfile: path.join(folder, variant === "style" ? "bundle.css" : "bundle.js"),
    assetNames: "assets/[name]-[hash]",
    publicPath: "/",
    sourcemap: variant === "style" ? false : "external",
    sourcesContent: false,
    define: {
      "process.env.NODE_ENV": '"production"',
      "import.meta.env": JSON.stringify(ENVIRONMENT),
      ...Object.fromEntries(
        Object.entries(ENVIRONMENT).map(([name, value]) => [`import.meta.env.${name}`, JSON.stringify(value)]),
      ),
    },
  };
}

function entryOf({ entries, root }) {
  if (entries.length === 1) return { entryPoints: [`./${entries[0]}`] };
  const contents = entries.map((entry) => `import ${JSON.stringify(`./${entry}`)};`).join("\n");
  return { stdin: { contents, resolveDir: root, sourcefile: PAGE_ENTRY } };
}
