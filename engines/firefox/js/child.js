// Answers the parent's questions inside a child process.
import { nodeAt, snapshot } from "./accessibility.js";
import { activity, flush } from "./realms.js";
import { pageHelpers } from "./page.js";
import { Refusal, gecko } from "./support.js";

const input = () => ChromeUtils.importESModule("chrome://remote/content/shared/webdriver/Event.sys.mjs").event;

function windowIn(contextId) {
  const window = BrowsingContext.get(contextId)?.window;
  if (!window || Cu.isRemoteProxy(window)) throw new Refusal("surface-not-open");
  return window;
}

function elementAt(window, { selector, ref, uid }) {
  const helpers = pageHelpers(window);
  return ref ? helpers.elementOf(nodeAt(window, ref), uid) : helpers.find(selector);
}

// A precompiled script is under no CSP, and sees the realm's top-level `let` and `const`.
async function evaluateIn(global, expression) {
  const options = { hasReturnValue: true, filename: "sandbox eval code" };
  try {
    const script = await ChromeUtils.compileScript(`data:text/javascript,${encodeURIComponent(expression)}`, options);
    return await script.executeInGlobal(global);
  } catch (error) {
    throw new Refusal("eval-failed", String(error));
  }
}

async function press(window, element, ...events) {
  const { x, y } = pageHelpers(window).aim(element);
  for (const event of [{ type: "mousemove" }, ...events]) await input().synthesizeMouseAtPoint(x, y, event, window);
}

const inDocument = {
  helper: (window, name, args) => pageHelpers(window)[name](...args),
  helperOn: (window, locator, name, args) => pageHelpers(window)[name](elementAt(window, locator), ...args),
  snapshot,
  evaluate: evaluateIn,

  evaluateInGuest(window, addonId, expression) {
    const context = gecko("ExtensionContent").ExtensionContent.getContextByExtensionId(addonId, window);
    if (!context) throw new Refusal("surface-unreachable", "No content script has run on the host page.");
    return evaluateIn(context.cloneScope, expression);
  },

  async click(window, locator) {
    const element = elementAt(window, locator);
    if (!pageHelpers(window).chooseOption(element)) await press(window, element, {});
  },

  rightClick: (window, locator) => press(window, elementAt(window, locator), { type: "contextmenu", button: 2 }),

  pressKeys(window, _locator, text) {
    // WebDriver's codes for Backspace and Enter.
    input().sendKeys(text.replaceAll("\n", "\uE006") || "\uE003", window);
  },
};

export class OrchestratorChild extends JSProcessActorChild {
  async receiveMessage({ name, data: [contextId, ...args] }) {
    try {
      return { value: await (name === "activity" ? activity() : inDocument[name](windowIn(contextId), ...args)) };
    } catch (error) {
      if (typeof error.code === "string") return { code: error.code, message: error.sentence ?? error.message };
      return { code: "engine-error", message: `${error}\n${error.stack}` };
    } finally {
      flush();
    }
  }
}
