// Answers the parent's questions inside a child process.
import { nodeAt, snapshot } from "./accessibility.js";
import { coverage } from "./coverage.js";
import { identify, listenersOf } from "./listeners.js";
import { pageControls } from "./page-controls.js";
import { observe } from "./observe.js";
import { activity, flush, moveClock } from "./realms.js";
import { pageHelpers } from "./page.js";
import { Refusal, gecko, sleep } from "./support.js";

const input = () => ChromeUtils.importESModule("chrome://remote/content/shared/webdriver/Event.sys.mjs").event;

function windowIn(contextId) {
  const window = BrowsingContext.get(contextId)?.window;
  if (!window || Cu.isRemoteProxy(window)) throw new Refusal("surface-not-open");
  return window;
}

function elementAt(window, { selector, ref, uid }) {
  const helpers = pageHelpers(window);
  return selector == null ? helpers.elementOf(nodeAt(window, ref), uid) : helpers.find(selector);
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

// The frame at a point of the viewport, with that point as the frame counts it.
function frameAt(window, x, y) {
  const { shadowOf } = pageHelpers(window);
  const within = (element) => element && shadowOf(element)?.elementFromPoint(x, y);
  let hit = window.document.elementFromPoint(x, y);
  while (within(hit) && within(hit) !== hit) hit = within(hit);
  if (!hit?.browsingContext) return null;
  const { left, top, width, height } = hit.getBoxQuads({ box: "content" })[0].getBounds();
  const at = { x: x - left, y: y - top, x_share: 0, y_share: 0 };
  return at.x >= 0 && at.y >= 0 && at.x < width && at.y < height ? { frame: hit.browsingContext.id, at } : null;
}

const MOUSE_EVENTS = {
  click: [{}],
  double: [{}, { clickCount: 2 }],
  right: ["mousedown", "contextmenu", "mouseup"].map((type) => ({ type, button: 2 })),
  hover: [],
};
const DRAG_STEPS = 5;

const inDocument = {
  helper: (window, name, args) => pageHelpers(window)[name](...args),
  helperOn: (window, locator, name, args) => pageHelpers(window)[name](elementAt(window, locator), ...args),
  snapshot,
  evaluate: evaluateIn,

  controls(window, sought) {
    const { document } = window;
    async function pause() {
      await sleep(0);
      if (Cu.isDeadWrapper(document) || !document.defaultView) throw new Refusal("surface-not-open");
    }
    const shadowOf = (element) => element.openOrClosedShadowRoot;
    return pageControls(window, { listenersOf, identify, shadowOf, pause }, sought);
  },

  framesOnShow(window, contextIds) {
    const elementOf = (id) => BrowsingContext.get(id)?.embedderElement;
    return contextIds.filter((id) => elementOf(id) && pageHelpers(window).isSeen(elementOf(id)));
  },

  evaluateInGuest(window, addonId, expression) {
    const context = gecko("ExtensionContent").ExtensionContent.getContextByExtensionId(addonId, window);
    if (!context) throw new Refusal("surface-unreachable", "No content script has run on the host page.");
    return evaluateIn(context.cloneScope, expression);
  },

  async click(window, locator, gesture, at) {
    const element = elementAt(window, locator);
    if (gesture === "click" && pageHelpers(window).chooseOption(element)) return null;
    const { x, y } = pageHelpers(window).aim(element, at);
    const inner = at && frameAt(window, x, y);
    if (inner) return inner;
    for (const event of [{ type: "mousemove" }, ...MOUSE_EVENTS[gesture]])
      await input().synthesizeMouseAtPoint(x, y, event, window);
    return null;
  },

  async drag(window, start, end) {
    const [to, from] = [end, start].map((locator) => pageHelpers(window).aim(elementAt(window, locator)));
    const send = (part, event) =>
      input().synthesizeMouseAtPoint(from.x + (to.x - from.x) * part, from.y + (to.y - from.y) * part, event, window);
    await send(0, { type: "mousemove" });
    await send(0, { type: "mousedown" });
    for (let step = 1; step <= DRAG_STEPS; step++) await send(step / DRAG_STEPS, { type: "mousemove", buttons: 1 });
    await send(1, { type: "mouseup" });
  },

  setFile(window, locator, file) {
    const element = pageHelpers(window).fileInput(elementAt(window, locator));
    element.mozSetFileArray([file]);
    for (const type of ["input", "change"]) element.dispatchEvent(new window.Event(type, { bubbles: true }));
  },

  // Resolves to whether the page let the menu open.
  async rightClick(window, _locator, [x, y]) {
    let sent = null;
    const note = (event) => {
      sent = event;
    };
    window.addEventListener("contextmenu", note, { capture: true, mozSystemGroup: true, once: true });
    for (const event of [{ type: "mousemove" }, ...MOUSE_EVENTS.right])
      await input().synthesizeMouseAtPoint(x, y, event, window);
    return !sent?.defaultPreventedByContent;
  },

  pressKeys(window, _locator, text) {
    // WebDriver's codes for Backspace and Enter.
    input().sendKeys(text.replaceAll("\n", "\uE006") || "\uE003", window);
  },
};

export class OrchestratorChild extends JSProcessActorChild {
  // In Firefox 157 a process that is started for a site does not always get the process script.
  observe() {
    if (/^web/.test(Services.appinfo.remoteType)) observe();
  }

  async receiveMessage({ name, data }) {
    const [contextId, ...args] = data;
    try {
      const inProcess = { activity, coverage, moveClock }[name];
      return { value: await (inProcess ? inProcess(...data) : inDocument[name](windowIn(contextId), ...args)) };
    } catch (error) {
      if (typeof error.code === "string") return { code: error.code, message: error.sentence ?? error.message };
      return { code: "engine-error", message: `${error}\n${error.stack}` };
    } finally {
      flush();
    }
  }
}
