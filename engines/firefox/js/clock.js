// How far the extension's clock has been moved, in milliseconds. Every process can read it at once.
const KEY = "orchestrator:clock";

export const clockOffset = () => Services.cpmm.sharedData.get(KEY) ?? 0;

// In the parent.
export function setClockOffset(total) {
  Services.ppmm.sharedData.set(KEY, total);
  Services.ppmm.sharedData.flush();
}
