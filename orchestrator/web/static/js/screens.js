// Each browser's picture, which takes the user's clicks, keys and scrolling.

import { askFor } from "./choices.js";
import { $, button, el, fill } from "./dom.js";
import { call, Refusal } from "./server.js";
import { arrange, canPan, keepLevel } from "./zoom.js";

const NOT_SENT = /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|Dead|Process|Unidentified|F\d+)$/;
const COMPOSING = 229;
const LINE_HEIGHT = 40;
const AFTER_ESCAPE = "Tab now leaves the picture. Esc again sends Esc to the page.";

const screens = new Map();
const newest = new WeakMap();
const waiting = [];
let sending = false;
let picking = false;

export function setPicking(on) {
  picking = on;
  $("#cards").classList.toggle("picking", on);
  $("#pick").ariaPressed = on;
}

/** It outlasts the cards' redrawing, so it keeps its picture. */
export function screenOf(engine) {
  if (!screens.has(engine)) screens.set(engine, newScreen(engine));
  return screens.get(engine);
}

export function drawPictures(pictures) {
  for (const [engine, picture] of Object.entries(pictures)) drawPicture(screenOf(engine), picture);
}

// An image has no size until it has loaded, and a click on it could not be placed. So the last one stays until then.
async function drawPicture(screen, picture) {
  const { image, surface, caption, can_open } = picture;
  newest.set(screen, picture);
  const [frame, keys] = screen.children;
  keys.tabIndex = image ? 0 : -1;
  if (!image) {
    const reopen = () => call("surface", { surface: $("#surface").value });
    return fill(frame, el("p.note", {}, caption), can_open && button("", "Open it again", reopen));
  }
  const next = el("img", { src: image, alt: "", draggable: false });
  next.dataset.surface = surface;
  await new Promise((resolve) => Object.assign(next, { onload: resolve, onerror: resolve }));
  if (newest.get(screen) !== picture) return;
  fill(frame, next);
  arrange(frame, next);
}

/** What came of an action, under the pictures. */
export function showOutcome({ failures = [], dialog = null }) {
  $("#outcome").textContent = [...failures, dialog && `${dialog}. Shift-click answers OK.`].filter(Boolean).join(" ");
}

function newScreen(engine) {
  const frame = el("div.frame", { tabIndex: -1 });
  // Only a field gets what is pasted, or composed with an input method.
  const keys = el("textarea.keys", { ariaLabel: "The page. Esc and then Tab leaves it.", spellcheck: false });
  const where = () => ({ engine, both: $("#both").checked, surface: frame.querySelector("img")?.dataset.surface });
  const sendHere = (action, body) => where().surface && send(action, { where: where(), ...body });
  takePointer(frame, keys, sendHere);
  takeKeys(keys, sendHere);
  keepLevel(frame);
  return el("div.screen", { role: "application" }, frame, keys);
}

function takePointer(frame, keys, send) {
  function onPicture(name, act, leaves = (_event) => false) {
    const listener = (event) => {
      const image = event.target;
      if (image.localName !== "img" || leaves(event)) return;
      event.preventDefault();
      const { left, top, width } = image.getBoundingClientRect();
      const scale = image.naturalWidth / width;
      act(event, [(event.clientX - left) * scale, (event.clientY - top) * scale]);
    };
    frame.addEventListener(name, listener, { passive: false });
  }

  // On a phone, the focus would bring up the keyboard at each tap.
  onPicture("mousedown", () => matchMedia("(pointer: coarse)").matches || keys.focus({ preventScroll: true }));
  onPicture("click", ({ detail, shiftKey }, point) => {
    if (!picking) return send("click", { point, gesture: detail === 2 ? "second" : "first", accept: shiftKey });
    setPicking(false);
    send("expect", { point });
  });
  onPicture("contextmenu", (_, point) => send("click", { point, gesture: "right", accept: false }));
  onPicture(
    "wheel",
    ({ deltaY, deltaMode }, point) =>
      send("scroll", { point, pixels: Math.round(deltaY * (deltaMode ? LINE_HEIGHT : 1)) }),
    (event) => canPan(frame, event),
  );
}

function takeKeys(keys, send) {
  let hasEscaped = false;

  function setEscaped(now) {
    if (now || $("#outcome").textContent === AFTER_ESCAPE) $("#outcome").textContent = now ? AFTER_ESCAPE : "";
    hasEscaped = now;
  }

  function sendText() {
    if (keys.value) send("insert", { text: keys.value });
    keys.value = "";
  }

  keys.addEventListener("keydown", (event) => {
    const { key, ctrlKey, metaKey, altKey, shiftKey } = event;
    const isTyped = key.length === 1 && (event.getModifierState("AltGraph") || !(ctrlKey || metaKey || altKey));
    const isOurs = ctrlKey || metaKey ? /^[spkv]$/i.test(key) && !isTyped : shiftKey && key === "Insert";
    const composes = event.isComposing || event.keyCode === COMPOSING;
    if (NOT_SENT.test(key) || isOurs || composes || (key === "Tab" && hasEscaped)) return;
    event.preventDefault();
    // Sent at once, the way out of a picture would close a popup.
    setEscaped(key === "Escape" && (!hasEscaped || event.repeat));
    if (hasEscaped) return;
    const held = isTyped ? [] : [ctrlKey && "Ctrl", metaKey && "Meta", altKey && "Alt", shiftKey && "Shift"];
    send("press", { keys: [[...held.filter(Boolean), key === " " ? "Space" : key].join("+")] });
  });
  keys.addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text/plain").replace(/\r\n?/g, "\n");
    event.preventDefault();
    if (text) send("insert", { text });
    else showOutcome({ failures: ["Only text can be pasted into a picture."] });
  });
  keys.addEventListener("input", ({ isComposing }) => isComposing || sendText());
  keys.addEventListener("compositionstart", () => keys.classList.add("composing"));
  keys.addEventListener("compositionend", () => {
    keys.classList.remove("composing");
    sendText();
  });
  keys.addEventListener("blur", () => setEscaped(false));
  addEventListener("pointerdown", () => setEscaped(false));
}

// In order. Typing and scrolling that wait for their turn go together.
async function send(action, body) {
  const last = waiting.at(-1);
  const isLikeLast = last?.action === action && last.body.where.engine === body.where.engine;
  const types = ({ keys }) => keys.every((key) => key.length === 1 || key === "Space");
  if (isLikeLast && action === "scroll") last.body.pixels += body.pixels;
  else if (isLikeLast && action === "press" && types(last.body) && types(body)) last.body.keys.push(...body.keys);
  else waiting.push({ action, body });
  if (sending) return;
  sending = true;
  for (let next = waiting.shift(); next; next = waiting.shift()) await sendNow(next.action, next.body);
  sending = false;
}

async function sendNow(action, body) {
  const answer = await call(action, body).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    return { failures: [error.message] };
  });
  if (answer.kind) askFor(answer, (next, chosen) => send(next, { where: body.where, ...chosen }));
  showOutcome(answer);
}
