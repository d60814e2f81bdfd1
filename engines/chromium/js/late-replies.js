// Reports each `sendResponse` that comes after Chromium has closed the message's channel.
// biome-ignore lint/correctness/noUnusedVariables: the prelude calls it.
function watchLateReplies({ wrapListeners }, report, now) {
  // Chromium began to honour a listener's promise when it added the `browser` namespace.
  const honoursPromises = Boolean(globalThis.browser?.runtime);
  // A realm's listeners share one channel, and are given the same sender.
  const keptOpen = new WeakSet();

  wrapListeners(chrome.runtime.onMessage, (listener) => {
    const { stack } = new Error();
    return function (...given) {
      const [message, sender, sendResponse] = given;
      // The extension may dispatch the event by itself.
      if (typeof sendResponse !== "function" || !sender) return Reflect.apply(listener, this, given);
      const called = now();
      let hasReturned = false;
      const watched = new Proxy(sendResponse, {
        apply(send, self, args) {
          if (!hasReturned) keptOpen.add(sender);
          else if (!keptOpen.has(sender)) report({ lateReply: called, stack });
          return Reflect.apply(send, self, args);
        },
      });
      const result = listener.call(this, message, sender, watched);
      if (result === true || (honoursPromises && result instanceof Promise)) keptOpen.add(sender);
      hasReturned = true;
      return result;
    };
  });
}
