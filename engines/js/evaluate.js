// Runs a user's code and gives its outcome as JSON text. A throw is an outcome, and no error of the extension's.
// biome-ignore lint/correctness/noUnusedVariables: the caller appends its own call.
async function answerOf(run) {
  const ancestors = [];
  function replacer(_key, value) {
    if (typeof value === "bigint" || typeof value === "symbol" || value instanceof Error) return String(value);
    if (typeof value === "function") return `[function ${value.name}]`;
    if (typeof value !== "object" || value === null) return value;
    if (typeof value.nodeType === "number" && value.nodeName) return `<${value.nodeName.toLowerCase()}>`;
    while (ancestors.length && ancestors.at(-1).shown !== this) ancestors.pop();
    if (ancestors.some((ancestor) => ancestor.value === value)) return "[circular]";
    const shown = value instanceof Map || value instanceof Set ? [...value] : value;
    ancestors.push({ value, shown });
    return shown;
  }
  try {
    return JSON.stringify({ value: await run() }, replacer);
  } catch (error) {
    return JSON.stringify({ thrown: String(error) });
  }
}
