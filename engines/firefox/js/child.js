// Answers the parent's questions inside a child process.
import { activity, flush } from "./observe.js";
import { pageHelpers } from "./page.js";
import { Refusal } from "./support.js";

function windowIn(contextId) {
  const window = BrowsingContext.get(contextId)?.window;
  if (!window || Cu.isRemoteProxy(window)) throw new Refusal("surface-not-open");
  return window;
}

const actions = {
  activity,
  helper: (contextId, name, args) => pageHelpers(windowIn(contextId))[name](...args),
};

export class OrchestratorChild extends JSProcessActorChild {
  async receiveMessage({ name, data }) {
    try {
      return { value: await actions[name](...data) };
    } catch (error) {
      return { code: error.code ?? "engine-error", message: error.code ? error.message : `${error}\n${error.stack}` };
    } finally {
      flush();
    }
  }
}
