// Each browser's picture, which takes the user's clicks, keys and scrolling.

import { offerChoices } from "./dialog.js";
import { $, button, el, fill } from "./dom.js";
import { call, Refusal } from "./server.js";

const NOT_SENT = /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|Dead|Process|Unidentified|F\d+)$/;
const LINE_HEIGHT = 40;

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
  screen.tabIndex = image ? 0 : -1;
  if (!image) {
    const reopen = () => call("surface", { surface: $("#surface").value });
    return fill(screen, el("p.note", {}, caption), can_open && button("", "Open it again", reopen));
  }
  const next = el("img", { src: image, alt: "", draggable: false });
  next.dataset.surface = surface;
  await new Promise((resolve) => Object.assign(next, { onload: resolve, onerror: resolve }));
  if (newest.get(screen) === picture) fill(screen, next);
}

/** What came of an action, under the pictures. */
export function showOutcome({ failures = [], dialog = null }) {
  $("#outcome").textContent = [...failures, dialog && `${dialog}. Shift-click answers OK.`].filter(Boolean).join(" ");
}

function newScreen(engine) {
  const screen = el("div.screen", { role: "application", ariaLabel: "The page. Esc and then Tab leaves it." });
  const where = () => ({ engine, both: $("#both").checked, surface: screen.querySelector("img")?.dataset.surface });
  let hasEscaped = false;
  screen.dataset.key = `screen ${engine}`;

  function onPicture(name, act) {
    const listener = (event) => {
      const image = event.target;
      if (image.localName !== "img") return;
      event.preventDefault();
      const { left, top, width } = image.getBoundingClientRect();
      const scale = image.naturalWidth / width;
      act(event, [(event.clientX - left) * scale, (event.clientY - top) * scale]);
    };
    screen.addEventListener(name, listener, { passive: false });
  }

  onPicture("click", ({ detail, shiftKey }, point) => {
    if (!picking)
      return send("click", { where: where(), point, gesture: detail === 2 ? "second" : "first", accept: shiftKey });
    setPicking(false);
    send("expect", { where: where(), point });
  });
  onPicture("contextmenu", (_, point) => send("click", { where: where(), point, gesture: "right", accept: false }));
  onPicture("wheel", ({ deltaY, deltaMode }, point) =>
    send("scroll", { where: where(), point, pixels: Math.round(deltaY * (deltaMode ? LINE_HEIGHT : 1)) }),
  );
  screen.addEventListener("keydown", (event) => {
    const { key, ctrlKey, metaKey, altKey, shiftKey } = event;
    const isTyped = key.length === 1 && (event.getModifierState("AltGraph") || !(ctrlKey || metaKey || altKey));
    const isThePages = (ctrlKey || metaKey) && /^[spk]$/i.test(key);
    if (event.target !== screen || NOT_SENT.test(key) || isThePages || (key === "Tab" && hasEscaped)) return;
    event.preventDefault();
    hasEscaped = key === "Escape";
    const held = isTyped ? [] : [ctrlKey && "Ctrl", metaKey && "Meta", altKey && "Alt", shiftKey && "Shift"];
    send("press", { where: where(), keys: [[...held.filter(Boolean), key === " " ? "Space" : key].join("+")] });
  });
  screen.addEventListener("pointerdown", () => {
    hasEscaped = false;
  });
  return screen;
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
  const { target, choices } = answer;
  if (choices) offerChoices("Choose", choices, (choice) => send("choose", { where: body.where, target, choice }));
  showOutcome(answer);
}
