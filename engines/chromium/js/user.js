// Does what a user would do in Chromium's own window, which no input reaches. The extension sees none of this code.
// biome-ignore lint/correctness/noUnusedVariables: the prelude calls it.
function standForUser(intercept, report, prelude) {
  const { chrome } = globalThis;
  const { runtime, commands, permissions, notifications, downloads } = /** @type {Untyped} */ (chrome);
  const manifest = runtime.getManifest?.() ?? {};
  const user = { accepts: false, onGesture: null };
  Object.defineProperty(globalThis, Symbol.for("orchestrator.user"), { value: user });

  // `change(value)` gives the result of a call that takes a callback or returns a promise.
  const changingResult = (change) => (call, self, args) => {
    const callback = typeof args.at(-1) === "function" && args.pop();
    return callback
      ? call.call(self, ...args, (value) => callback(change(value, args)))
      : Reflect.apply(call, self, args).then((value) => change(value, args));
  };

  function hideOurCommand() {
    const isAlone = manifest.commands[prelude.command].description === "alone";
    intercept(runtime, "getManifest", (call, self, args) => {
      const read = Reflect.apply(call, self, args);
      if (isAlone) delete read.commands;
      else delete read.commands[prelude.command];
      return read;
    });
    if (!commands) return;
    const { onCommand } = commands;
    const [add, remove] = [onCommand.addListener.bind(onCommand), onCommand.removeListener.bind(onCommand)];
    user.onGesture = (run) =>
      add(function once(name) {
        if (name !== prelude.command) return;
        remove(once);
        run();
      });
    if (isAlone) {
      for (const api of [chrome, globalThis.browser]) Reflect.deleteProperty(api ?? {}, "commands");
      return;
    }
    intercept(
      commands,
      "getAll",
      changingResult((all) => all?.filter(({ name }) => name !== prelude.command)),
    );
    const wrappers = new WeakMap();
    for (const method of ["addListener", "removeListener", "hasListener"]) {
      intercept(onCommand, method, (call, self, [listener, ...rest]) => {
        if (typeof listener !== "function") return call.call(self, listener, ...rest);
        if (!wrappers.has(listener))
          wrappers.set(listener, (name, ...more) => (name === prelude.command ? undefined : listener(name, ...more)));
        return call.call(self, wrappers.get(listener), ...rest);
      });
    }
  }
  if (manifest.commands?.[prelude.command]) hideOurCommand();

  // The profile lets every request through with no prompt, so a refusal is made here.
  const { contains } = permissions ?? {};
  intercept(permissions, "request", (request, self, args) => {
    const { permissions: names = [], origins = [] } = args[0] ?? {};
    const listed = [...(manifest.permissions ?? []), ...(manifest.optional_permissions ?? [])];
    const isValid =
      [names, origins].every(Array.isArray) &&
      names.every((name) => listed.includes(name)) &&
      (!origins.length || manifest.optional_host_permissions?.length);
    const prompted = isValid ? [...names.filter((name) => prelude.prompted.includes(name)), ...origins] : [];
    if (!prompted.length) return Reflect.apply(request, self, args);
    const isHeld = contains(args[0]).catch(() => false);
    isHeld.then((held) => held || report({ prompt: prompted.join(", ") }));
    if (user.accepts) return Reflect.apply(request, self, args);
    // An empty request still fails where there is no user gesture.
    const callback = typeof args.at(-1) === "function" && args.at(-1);
    if (!callback) return request.call(self, {}).then(() => isHeld);
    request.call(self, {}, () => ("lastError" in runtime ? callback() : isHeld.then(callback)));
  });

  // Chromium lists only the ids of the notifications on show.
  const noted = (id, args) => {
    const { title, message, buttons } = args.find((given) => typeof given === "object") ?? {};
    if (id) report({ notification: { id, title, message, buttons: buttons?.length } });
  };
  for (const [method, idOf] of Object.entries({ create: (id) => id, update: (done, [id]) => done && id })) {
    const noting = (result, args) => {
      noted(idOf(result, args), args);
      return result;
    };
    intercept(notifications, method, changingResult(noting));
  }

  if (prelude.locale) {
    const isRightToLeft = /^(ar|fa|he|ur)\b/.test(prelude.locale);
    const messages = {
      "@@ui_locale": prelude.locale.replaceAll("-", "_"),
      "@@bidi_dir": isRightToLeft ? "rtl" : "ltr",
      "@@bidi_reversed_dir": isRightToLeft ? "ltr" : "rtl",
      "@@bidi_start_edge": isRightToLeft ? "right" : "left",
      "@@bidi_end_edge": isRightToLeft ? "left" : "right",
    };
    intercept(chrome.i18n, "getUILanguage", () => prelude.locale);
    intercept(chrome.i18n, "getMessage", (call, self, args) =>
      Object.hasOwn(messages, args[0]) ? messages[args[0]] : Reflect.apply(call, self, args),
    );
  }

  // Chromium then answers as it does for a host that is not installed.
  for (const method of prelude.startsNativeHosts ? [] : ["connectNative", "sendNativeMessage"]) {
    intercept(runtime, method, (call, self, [name, ...rest]) =>
      call.call(self, typeof name === "string" ? `${name}.not_installed` : name, ...rest),
    );
  }

  // The user takes the name that the dialog suggests.
  intercept(downloads, "download", (download, self, [options, ...rest]) =>
    download.call(self, options?.saveAs === true ? { ...options, saveAs: false } : options, ...rest),
  );
}
