// A large page is shown at a size that can be read, and its frame scrolls. Zoom turns that off and on.

import { $ } from "./dom.js";

// Up to here, a page can be read when it is fitted into a card.
const SMALL = { width: 340, height: 260 };
const MARGIN = 12;

let surface;
/** The frames that have been scrolled to the content of this surface. */
let placed = new WeakSet();

function setZoom(on) {
  $("#zoom").ariaPressed = on;
  document.body.classList.toggle("zoomed", on);
  placed = new WeakSet();
}

export function setUpZoom() {
  $("#zoom").onclick = () => {
    setZoom($("#zoom").ariaPressed !== "true");
    for (const image of $("#cards").querySelectorAll("img")) arrange(image.parentElement, image);
  };
}

/** A page that shrinks keeps its room, so that nothing moves under the pointer. */
export function arrange(frame, image) {
  const { naturalWidth: width, naturalHeight: height } = image;
  image.style.setProperty("--width", width);
  image.style.setProperty("--height", height);
  if (image.dataset.surface !== surface) {
    surface = image.dataset.surface;
    $("#zoom").hidden = true;
    document.body.classList.remove("wide-page");
    setZoom(false);
  }
  if (width > SMALL.width) document.body.classList.add("wide-page");
  if ($("#zoom").hidden && (width > SMALL.width || height > SMALL.height)) {
    $("#zoom").hidden = false;
    // A content script may draw in any corner of the host page.
    setZoom(surface !== "content");
  }
  if (placed.has(frame) || !image.isConnected || !frame.clientWidth) return;
  placed.add(frame);
  frame.scrollTo((leftOfContent(image) * image.width) / width - MARGIN, 0);
}

/** The first column of pixels that differs from the one before it, since many pages have wide, empty margins. */
function leftOfContent(image) {
  const { naturalWidth: width, naturalHeight: height } = image;
  const canvas = new OffscreenCanvas(width, height).getContext("2d");
  canvas.drawImage(image, 0, 0);
  const pixels = new Uint32Array(canvas.getImageData(0, 0, width, height).data.buffer);
  for (let x = 1; x < width; x++)
    for (let at = x; at < pixels.length; at += width) if (pixels[at] !== pixels[at - 1]) return x;
  return 0;
}

/** The wheel first moves the picture in its frame, and at the frame's end it scrolls the page. */
export function canPan({ scrollTop, scrollHeight, clientHeight }, { deltaX, deltaY, shiftKey }) {
  if (shiftKey || Math.abs(deltaX) >= Math.abs(deltaY)) return true;
  return deltaY < 0 ? scrollTop > 0 : scrollTop + clientHeight < scrollHeight - 1;
}

/** Both pictures show the same part. */
export function keepLevel(frame) {
  frame.addEventListener("scroll", () => {
    if (!frame.matches(":hover")) return;
    for (const other of $("#cards").querySelectorAll(".frame"))
      if (other !== frame) other.scrollTo(frame.scrollLeft, frame.scrollTop);
  });
}
