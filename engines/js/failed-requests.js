// Notes each request of the extension's that the browser has failed. One that its code catches shows nowhere else.
// biome-ignore lint/correctness/noUnusedVariables: activity.js calls it.
function watchFailedRequests({ scope, clock, intercept }) {
  const { Error, URL } = globalThis;
  const MOST_KEPT = 50;
  const OURS = /orchestrator-prelude|-stand-ins/;
  const failed = [];
  const opened = new WeakMap();

  // Gives the function to call if it fails. The stack is read only then, since reading it is slow.
  function begin(address, withCredentials) {
    const [caller, began] = [new Error(), clock.realDate()];
    return () => {
      const place = caller.stack?.match(/[a-z]+-extension:\/\/.+?:\d+:\d+/g)?.find((one) => !OURS.test(one));
      const url = URL.parse(address, scope.document?.baseURI ?? scope.location.href)?.href;
      // In the page's own world, the page's requests come here too.
      if (!place || !url?.startsWith("http")) return;
      const view = "ServiceWorkerGlobalScope" in globalThis ? "background" : null;
      failed.push({ url, began, ended: clock.realDate(), withCredentials, place, view, page: scope.location.href });
      if (failed.length > MOST_KEPT) failed.shift();
    };
  }

  intercept(scope, "fetch", (start, self, args) => {
    const [asked, options] = args;
    const onFailure = begin(asked?.url ?? asked, (options?.credentials ?? asked?.credentials) === "include");
    return Reflect.apply(start, self, args).catch((error) => {
      if (error?.name === "TypeError") onFailure();
      throw error;
    });
  });
  // A Firefox content script may have a class of its own.
  for (const prototype of new Set([globalThis.XMLHttpRequest?.prototype, scope.XMLHttpRequest?.prototype])) {
    intercept(prototype, "open", (open, self, args) => {
      const result = Reflect.apply(open, self, args);
      opened.set(self, args[1]);
      return result;
    });
    intercept(prototype, "send", (send, self, args) => {
      const onFailure = begin(opened.get(self), self.withCredentials);
      self.addEventListener("error", onFailure);
      self.addEventListener("loadend", () => self.removeEventListener("error", onFailure), { once: true });
      try {
        return Reflect.apply(send, self, args);
      } catch (error) {
        if (error?.name === "NetworkError") onFailure();
        throw error;
      }
    });
  }
  return failed;
}
