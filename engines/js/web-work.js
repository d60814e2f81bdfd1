// The web's APIs that answer later, by a promise or an event. The engines themselves see what a page is loading.
// biome-ignore lint/correctness/noUnusedVariables: activity.js calls it.
function watchWebWork({ scope, begin, changed, intercept, addSource, onMove, newWorkers, nextId }) {
  // Every method of these that returns a promise. Left out are those that wait for the user or for another party.
  const PROMISING = `Blob Cache CacheStorage CookieStore FileSystemDirectoryHandle FileSystemFileHandle
    FileSystemWritableFileStream ImageDecoder Permissions ReadableStreamDefaultReader Request Response Scheduler
    StorageManager SubtleCrypto`;
  const PROMISING_METHODS = {
    BaseAudioContext: "decodeAudioData",
    Clipboard: "read readText write writeText",
    Clients: "claim get matchAll openWindow",
    CSSStyleSheet: "replace",
    FontFace: "load",
    FontFaceSet: "load",
    HTMLImageElement: "decode",
    IDBFactory: "databases",
    OfflineAudioContext: "startRendering",
    OffscreenCanvas: "convertToBlob",
    ReadableStream: "pipeTo",
    ServiceWorkerRegistration: "showNotification getNotifications",
  };
  const words = (text) => text.split(/\s+/);
  // A Firefox content script has some classes of its own, and the window's for the rest.
  const prototypesOf = (name) => new Set([globalThis[name]?.prototype, scope[name]?.prototype].filter(Boolean));

  // The caller gets the derived promise, so a rejection that it leaves unhandled is still reported.
  function awaitPromises(owner, label, names) {
    for (const name of names) {
      intercept(owner, name, (start, self, args) => {
        const result = Reflect.apply(start, owner === scope ? scope : self, args);
        if (typeof result?.then !== "function") return result;
        const end = begin(label + name);
        return result.then(
          (value) => {
            end();
            return value;
          },
          (error) => {
            end();
            throw error;
          },
        );
      });
    }
  }
  awaitPromises(scope, "", ["fetch", "createImageBitmap"]);
  awaitPromises(
    globalThis.WebAssembly,
    "WebAssembly.",
    words("compile compileStreaming instantiate instantiateStreaming"),
  );
  for (const name of words(PROMISING)) {
    for (const prototype of prototypesOf(name)) {
      const isMethod = (key) => key !== "constructor" && Object.getOwnPropertyDescriptor(prototype, key).writable;
      awaitPromises(prototype, `${name}.`, Object.keys(prototype).filter(isMethod));
    }
  }
  for (const [name, methods] of Object.entries(PROMISING_METHODS)) {
    for (const prototype of prototypesOf(name)) awaitPromises(prototype, `${name}.`, words(methods));
  }

  function awaitEvents(className, methods, what, events) {
    for (const prototype of prototypesOf(className)) {
      for (const name of words(methods)) {
        intercept(prototype, name, (start, self, args) => {
          const result = Reflect.apply(start, self, args);
          // A synchronous request is over already.
          if (self.readyState === 4) return result;
          const end = begin(what);
          for (const event of words(events)) (result ?? self).addEventListener(event, end, { once: true });
          return result;
        });
      }
    }
  }
  awaitEvents("XMLHttpRequest", "send", "XMLHttpRequest", "loadend");
  awaitEvents("IDBFactory", "open deleteDatabase", "indexedDB.open", "success error blocked");
  awaitEvents("IDBDatabase", "transaction", "IDBTransaction", "complete abort");
  awaitEvents("FileReader", "readAsArrayBuffer readAsBinaryString readAsDataURL readAsText", "FileReader", "loadend");

  intercept(scope.HTMLCanvasElement?.prototype, "toBlob", (start, self, [callback, ...rest]) => {
    if (typeof callback !== "function") return start.call(self, callback, ...rest);
    const done = (blob) => {
      end();
      callback(blob);
    };
    start.call(self, done, ...rest);
    const end = begin("canvas.toBlob");
  });

  intercept(scope.Geolocation?.prototype, "getCurrentPosition", (start, self, [found, failed, ...rest]) => {
    if (typeof found !== "function") return start.call(self, found, failed, ...rest);
    const ending = (callback) => (answer) => {
      end();
      callback?.(answer);
    };
    start.call(self, ending(found), ending(failed), ...rest);
    const end = begin("geolocation");
  });

  // A message has no end that its sender can see, but it shows that something is still going on.
  const senders = ["MessagePort", "BroadcastChannel", "Worker", "ServiceWorker", "Client"].flatMap((name) => [
    ...prototypesOf(name),
  ]);
  // A window's own `postMessage` stays as it is: its caller decides the message's `source`.
  for (const owner of scope.document ? senders : [...senders, scope]) {
    intercept(owner, "postMessage", (post, self, args) => {
      changed();
      return Reflect.apply(post, self ?? scope, args);
    });
  }

  // Only a global that holds none but the extension's code can have its constructors replaced.
  // A Firefox worker's `location` would stay empty for good if it were read now, before the worker's script has loaded.
  const isOwnGlobal =
    scope === globalThis && (!scope.document || /-extension:/.test(scope.location.href.split("/")[0]));
  function onConstruction(name, watch) {
    if (!isOwnGlobal || !scope[name]) return;
    scope[name] = new Proxy(scope[name], {
      construct(target, args, newTarget) {
        const made = Reflect.construct(target, args, newTarget);
        watch(made, args[0]);
        return made;
      },
    });
  }
  for (const name of ["WebSocket", "EventSource"]) {
    onConstruction(name, (connection) => {
      const end = begin(`a ${name}'s connection`);
      for (const event of ["open", "error"]) connection.addEventListener(event, end, { once: true });
    });
  }
  intercept(scope.Worker?.prototype, "terminate", (terminate, self, args) => {
    newWorkers.delete(self);
    return Reflect.apply(terminate, self, args);
  });
  onConstruction("Worker", (worker, url) => {
    changed();
    newWorkers.set(worker, nextId());
    for (const event of ["message", "error"]) worker.addEventListener(event, () => newWorkers.delete(worker));
    // Neither browser reports a worker whose script is missing. Its only sign is an error event with no message.
    const failure = new Error(`The worker's script ${url} did not load.`);
    worker.addEventListener("error", (event) => event instanceof ErrorEvent || reportError(failure));
  });

  if (!scope.document) return;
  scope.addEventListener("message", changed, true);
  // The document does not list the animations inside shadow roots.
  const animated = new Set();
  intercept(scope.Element.prototype, "animate", (start, self, args) => {
    const animation = Reflect.apply(start, self, args);
    animated.add(animation);
    for (const event of ["finish", "cancel"]) animation.addEventListener(event, () => animated.delete(animation));
    return animation;
  });
  const { document } = scope;
  const allAnimations = () => new Set([...document.getAnimations(), ...animated]);
  // Not finite for one that is paused or has no end.
  function timeLeft({ playState, effect, currentTime, playbackRate }) {
    if (playState !== "running") return Number.NaN;
    return (playbackRate > 0 ? effect?.getComputedTiming().endTime - currentTime : -currentTime) / playbackRate;
  }

  onMove((step) => {
    const finite = [...allAnimations()].filter((animation) => Number.isFinite(timeLeft(animation)));
    return () => {
      for (const animation of finite) {
        if (timeLeft(animation) <= step) animation.finish();
        else if (animation.playState === "running") animation.currentTime += step * animation.playbackRate;
      }
      // Their events come with the next frame, which is thus waited for.
      if (finite.length) scope.requestAnimationFrame(() => {});
    };
  });

  addSource(() => {
    const rows = document.readyState === "complete" ? [] : [{ what: "page load", id: 0 }];
    const running = new Set(document.visibilityState === "hidden" ? [] : allAnimations());
    const timed = [...running]
      .map(timeLeft)
      .filter(Number.isFinite)
      .map((left) => ({ what: "an animation", id: 0, due_in: left / 1000 }));
    // An animation's last event comes with the frame after its end.
    const ended = [...animated].some(({ playState }) => playState === "finished") && running.size;
    return [...rows, ...timed, ...(ended ? [{ what: "an animation", id: 0, due_in: 0 }] : [])];
  });
}
