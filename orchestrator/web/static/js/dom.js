// Elements are built from nodes and strings, never from markup, so whatever a file or a model says stays text.

export const $ = (selector) => document.querySelector(selector);

export function el(tagAndClasses, properties = {}, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...present(children));
  return element;
}

/** `key` lets the button keep the focus when `fill` replaces it with its like. */
export function button(classes, label, onclick, key) {
  const element = el(`button${classes}`, { type: "button", onclick }, label);
  if (key) element.dataset.key = key;
  return element;
}

// A browser drops a click whose element is replaced between the press and the release.
let pressed = null;
const postponed = new Map();

addEventListener("pointerdown", ({ button, target }) => {
  pressed = button === 0 ? /** @type {Element} */ (target).closest("button, summary, a, img") : null;
});
for (const type of ["pointerup", "pointercancel", "blur"]) {
  addEventListener(type, () => {
    pressed = null;
    setTimeout(() => {
      for (const [parent, children] of [...postponed]) fill(parent, children);
    });
  });
}

/** While the user presses something in `parent`, this waits until the click is over. */
export function fill(parent, ...children) {
  if (parent.contains(pressed)) {
    postponed.set(parent, children);
    return;
  }
  postponed.delete(parent);
  const focused = parent.contains(document.activeElement) && document.activeElement.getAttribute("data-key");
  parent.replaceChildren(...present(children));
  if (focused) parent.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

export function showTrouble(message, code = "") {
  $("#trouble").dataset.code = code;
  $("#trouble p").textContent = message;
  $("#trouble").hidden = !message;
}

function present(children) {
  return children.flat(Infinity).filter(Boolean);
}
