// Takes the place of the dialog that a button opens through a file input, which is often not in the document.
// It runs in the page's own world, where that input's methods are called.
// biome-ignore lint/correctness/noUnusedVariables: file_dialog.py appends its own call.
function fileDialog() {
  const HELD = Symbol.for("orchestrator.fileDialog");
  const METHODS = ["click", "showPicker", "dispatchEvent"];
  const inputs = HTMLInputElement.prototype;

  function hold() {
    const held = { input: null, own: METHODS.map((name) => Object.getOwnPropertyDescriptor(inputs, name)), onClick };
    function onClick(event) {
      const [input] = event.composedPath();
      if (input.type !== "file") return;
      event.preventDefault();
      held.input = input;
    }
    for (const name of METHODS) {
      const method = inputs[name];
      inputs[name] = function (...args) {
        const opens = this.type === "file" && (name !== "dispatchEvent" || args[0]?.type === "click");
        if (!opens || (this.isConnected && name !== "showPicker")) return method.apply(this, args);
        held.input = this;
      };
    }
    window.addEventListener("click", onClick, true);
    window[HELD] = held;
    return "";
  }

  // Returns nothing unless a dialog had been asked for. With no file, it only puts the page's methods back.
  function release(file) {
    const held = window[HELD];
    if (!held) return "";
    delete window[HELD];
    window.removeEventListener("click", held.onClick, true);
    METHODS.forEach((name, index) => {
      if (held.own[index]) Object.defineProperty(inputs, name, held.own[index]);
      else delete inputs[name];
    });
    if (!held.input || !file) return held.input ? "asked" : "";
    const bytes = Uint8Array.from(atob(file.base64), (letter) => letter.charCodeAt(0));
    const chosen = new DataTransfer();
    chosen.items.add(new File([bytes], file.name, { type: file.type }));
    held.input.files = chosen.files;
    for (const type of ["input", "change"]) held.input.dispatchEvent(new Event(type, { bubbles: true }));
    return "chosen";
  }

  return { hold, release };
}
