// chrome.notifications.update. Firefox replaces a notification that is created again under its id.
globalThis[Symbol.for("stand-ins")]?.use((/** @type {Kit} */ kit) => {
  "use strict";

  const { notifications } = kit.chrome;
  if (!notifications) return;
  notifications.update ??= kit.method("notifications.update", async (id, options) => {
    const shown = (await notifications.getAll())[id];
    if (!shown) return false;
    kit.reportLoss("notifications.update", "notifications.update shows the notification again.");
    await notifications.create(id, { ...shown, ...options });
    return true;
  });
});
