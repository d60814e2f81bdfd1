// Builds one job. Each keeps its esbuild contexts, which makes the next build incremental.

import { Buffer } from "node:buffer";
import path from "node:path";
import { optionsFor, PAGE_ENTRY } from "./options.js";
import { pluginsFor } from "./plugins.js";
import { SASS_MISSING, tools } from "./tools.js";

const jobs = new Map();

export async function forget(ids) {
  for (const id of ids) {
    for (const { context } of jobs.get(id)?.variants.values() ?? []) await context.dispose();
    jobs.delete(id);
  }
}

export async function bundle(job) {
  const settings = JSON.stringify(job);
  if (jobs.get(job.id)?.settings !== settings) {
    await forget([job.id]);
    jobs.set(job.id, { settings, variants: new Map() });
  }
  const { errors, warnings, metafile, folder, alsoRead } = await BY_FORMAT[job.format](job);
  const { [PAGE_ENTRY]: _, ...inputs } = metafile?.inputs ?? {};
  return {
    needsSass: errors.some((error) => error.text.includes(SASS_MISSING)),
    errors: errors.map(diagnostic),
    warnings: warnings.map(diagnostic),
    folder,
    outputs: Object.keys(metafile?.outputs ?? {}).map((name) => path.relative(folder, path.resolve(job.root, name))),
    inputs: [...Object.keys(inputs).filter((name) => !VIRTUAL.test(name)), ...alsoRead],
  };
}

// Inputs that are no file, or whose file a plugin has reported.
const VIRTUAL = /^(\(disabled\):|<(define|data):|(text|url|inline):|(import|require)\(")/;

const BY_FORMAT = {
  module: (job) => build(job, "module"),
  style: (job) => build(job, "style"),

  async classic(job) {
    const wrapped = await build(job, "wrapped");
    const entry = wrapped.metafile?.inputs[job.entries[0]];
    const isScript = entry && entry.format !== "esm" && entry.imports.every((each) => each.external);
    // A script shares its top-level names with other scripts, which a wrapper would hide.
    return isScript ? build(job, "script") : wrapped;
  },

  // For a file that may be loaded either way: only a module can export, or await at its top level.
  async either(job) {
    const asModule = await build(job, "module");
    const outputs = Object.values(asModule.metafile?.outputs ?? {});
    if (
      outputs.some((output) => output.exports?.length) &&
      asModule.metafile.inputs[job.entries[0]]?.format === "esm"
    ) {
      return asModule;
    }
    const classic = await BY_FORMAT.classic(job);
    return classic.errors.length ? asModule : classic;
  },
};

async function build(job, variant) {
  const { variants } = jobs.get(job.id);
  const folder = path.join(job.output, variant);
  if (!variants.has(variant)) {
    const alsoRead = new Set();
    const plugins = pluginsFor(job, alsoRead);
    const context = await tools.esbuild.context({ ...optionsFor(job, variant, folder), plugins });
    variants.set(variant, { context, alsoRead });
  }
  const { context, alsoRead } = variants.get(variant);
  alsoRead.clear();
  try {
    return { ...(await context.rebuild()), folder, alsoRead };
  } catch (failure) {
    // Anything else means that esbuild's process is gone. Ending ours too gets both restarted.
    if (!failure.errors) throw failure;
    return { errors: failure.errors, warnings: [], folder, alsoRead };
  }
}

function diagnostic({ id, text, location, detail }) {
  if (detail?.place) return { id, text, ...detail.place };
  if (!location) return { id, text };
  // esbuild counts bytes from 0; editors count characters from 1.
  const column = Buffer.from(location.lineText).subarray(0, location.column).toString().length + 1;
  return { id, text, file: location.file, line: location.line, column };
}
