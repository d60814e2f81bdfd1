// Gecko's accessibility tree for one document, in the vocabulary of engines/snapshot.py.
import { sleep } from "./support.js";

// For what ARIA has no role, by Gecko's own name.
const ROLES = {
  "text leaf": "StaticText",
  statictext: "StaticText",
  "internal frame": "Iframe",
  "password text": "textbox",
  entry: "textbox",
  "date editor": "textbox",
  "time editor": "textbox",
  summary: "button",
  "combobox option": "option",
  "combobox list": "",
  "list item marker": "",
};
const STATES = { unavailable: "disabled" };

// The nodes of each document's snapshots. A node keeps its number, so a later snapshot spoils no uid.
const nodes = new WeakMap();
let service;

export const nodeAt = (window, ref) => nodes.get(window.document)?.list[Number(ref.split(" ")[1])]?.deref();

function numberOf(document, node) {
  if (!nodes.has(document)) nodes.set(document, { list: [], numbers: new WeakMap() });
  const { list, numbers } = nodes.get(document);
  if (node && !numbers.has(node)) numbers.set(node, list.push(new WeakRef(node)) - 1);
  return numbers.get(node) ?? -1;
}

function statesOf(accessible) {
  const [state, extra] = [{ value: 0 }, { value: 0 }];
  accessible.getState(state, extra);
  return [...service.getStringStates(state.value, extra.value)];
}

export async function snapshot(window) {
  service ??= Cc["@mozilla.org/accessibilityService;1"].getService(Ci.nsIAccessibilityService);
  const { document } = window;
  // The tree follows the DOM at the next refresh tick, which a page in a background tab is slow to get.
  const tick = () => {
    window.windowUtils.advanceTimeAndRefresh(0);
    window.windowUtils.restoreNormalRefresh();
  };
  let root;
  for (let tries = 0; tries < 200; tries++) {
    tick();
    root = service.getAccessibleFor(document);
    if (root && !statesOf(root).some((state) => state === "busy" || state === "stale")) break;
    await sleep(10);
  }

  function convert(accessible) {
    const node = accessible.DOMNode;
    const own = service.getStringRole(accessible.role);
    const role = accessible === root ? "RootWebArea" : (ROLES[own] ?? accessible.computedARIARole);
    const level = { value: 0 };
    accessible.groupPosition(level, {}, {});
    const frame = role === "Iframe" ? node.browsingContext?.id : null;
    const children = [];
    for (let child = frame ? null : accessible.firstChild; child; child = child.nextSibling)
      children.push(convert(child));
    return {
      role: role === "img" ? "image" : role,
      name: (accessible === root ? document.title : accessible.name) ?? "",
      ref: `${window.browsingContext.id} ${numberOf(document, node ?? accessible.parent.DOMNode)}`,
      value: accessible.value,
      level: level.value || null,
      states: statesOf(accessible).map((state) => STATES[state] ?? state),
      frame,
      children,
    };
  }
  return root ? convert(root) : { role: "", name: "", ref: "", value: null, level: null, states: [], children: [] };
}
