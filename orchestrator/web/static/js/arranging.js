// Creating, moving and deleting files, from the tree's buttons and keys.

import { ask } from "./dialog.js";
import { $, showTrouble } from "./dom.js";
import { call } from "./server.js";

export function setUpArranging(tree, buffers, openFile) {
  function create() {
    const text = "Its path. Folders are made as they are needed.";
    ask({ title: "New file", text, value: tree.folderAtCursor, label: "Create" }, async (path) => {
      const made = await call("create", { path });
      $("#dialog").close();
      await openFile(made.path);
    });
  }

  function move(path) {
    const text = "Its new path, or a folder with a slash at its end.";
    ask({ title: `Rename or move ${path}`, text, value: path, label: "Move" }, async (to) => {
      tree.reveal(await buffers.move(path, to));
    });
  }

  function remove(path) {
    const title = `Delete ${path}?`;
    ask({ title, text: "A checkpoint will hold it.", label: "Delete" }, () =>
      buffers.delete(path, false).catch((error) => {
        if (error.code !== "not-kept") throw error;
        const question = { title, text: error.message, label: "Delete for good" };
        return { question, act: () => buffers.delete(path, true) };
      }),
    );
  }

  const onCursor = (action) => () =>
    tree.cursor ? action(tree.cursor) : showTrouble("Choose a file or a folder in the tree first.");
  const actions = { "#new-file": create, "#move-file": onCursor(move), "#delete-file": onCursor(remove) };
  for (const [selector, action] of Object.entries(actions)) $(selector).onclick = action;
  $("#tree").addEventListener("keydown", (event) => {
    const selector = { n: "#new-file", F2: "#move-file", Delete: "#delete-file", Backspace: "#delete-file" }[event.key];
    if (!selector || event.ctrlKey || event.altKey) return;
    event.preventDefault();
    actions[selector]();
  });
}
