// Does what a user would do in Chromium's own window, which no input reaches. The extension sees none of this code.
// biome-ignore lint/correctness/noUnusedVariables: the prelude calls it.
function standForUser(intercept, { changeResult, wrapListeners }, report, prelude) {
  const { chrome } = globalThis;
  const { runtime, commands, permissions, notifications, downloads } = /** @type {Untyped} */ (chrome);
  const manifest = runtime.getManifest?.() ?? {};
  const user = { accepts: false, onShortcut: null, onMessage: null, sendsWakingEvent: false };
  Object.defineProperty(globalThis, Symbol.for("orchestrator.user"), { value: user });

  // `OwnPage`, in helpers.py.
  const isOurs = (url) => url === runtime.getURL("manifest.json");
  changeResult(runtime, "getContexts", (all) => all?.filter(({ documentUrl }) => !isOurs(documentUrl)));
  changeResult(globalThis.Clients?.prototype, "matchAll", (all) => all.filter(({ url }) => !isOurs(url)));
  intercept(chrome.extension, "getViews", (call, self, args) =>
    Reflect.apply(call, self, args).filter(({ location }) => !isOurs(location.href)),
  );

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
    user.onShortcut = (run) =>
      add(function once(name) {
        if (name !== prelude.command) return;
        remove(once);
        run();
      });
    if (isAlone) {
      for (const api of [chrome, globalThis.browser]) Reflect.deleteProperty(api ?? {}, "commands");
      return;
    }
    changeResult(commands, "getAll", (all) => all?.filter(({ name }) => name !== prelude.command));
    wrapListeners(
      onCommand,
      (listener) =>
        (name, ...more) =>
          name === prelude.command ? undefined : listener(name, ...more),
    );
  }
  if (manifest.commands?.[prelude.command]) hideOurCommand();

  function hideOurPort() {
    const { onConnect } = runtime;
    const [add, remove] = [onConnect.addListener.bind(onConnect), onConnect.removeListener.bind(onConnect)];
    user.onMessage = (run) =>
      add(function once(port) {
        if (port.name !== prelude.command) return;
        remove(once);
        port.onMessage.addListener(() => {
          port.disconnect();
          run();
        });
      });
    wrapListeners(onConnect, (listener) => (port) => (port.name === prelude.command ? undefined : listener(port)));
  }
  if (runtime.onConnect) hideOurPort();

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

  // The page's process hears of activeTab by one queue and gets a script by another, so when it is busy the script can
  // come first and be refused. Nothing has run then, and a script that has no right to the page is refused again.
  function repeatInjectionsThatOvertakeActiveTab() {
    const PAUSES_MS = [0, 100, 500];
    const { setTimeout, Promise } = prelude.natives;
    let grantedTab = null;
    for (const event of [commands?.onCommand, chrome.action?.onClicked, chrome.contextMenus?.onClicked]) {
      wrapListeners(event, (listener) => (...args) => {
        grantedTab = args.at(-1)?.id;
        return listener(...args);
      });
    }
    const isRefusal = (error) => /^Cannot access contents of/.test(error?.message);
    for (const method of ["executeScript", "insertCSS"]) {
      intercept(chrome.scripting, method, (call, self, args) => {
        const [injection, callback] = args;
        if (!grantedTab || injection?.target?.tabId !== grantedTab) return Reflect.apply(call, self, args);
        const inject = (pauses) => {
          const [pause, ...later] = pauses;
          if (pause === undefined) return Reflect.apply(call, self, args);
          const again = () => new Promise((resolve) => setTimeout(resolve, pause)).then(() => inject(later));
          if (typeof callback !== "function")
            return Reflect.apply(call, self, args).catch((error) =>
              isRefusal(error) ? again() : Promise.reject(error),
            );
          call.call(self, injection, (...results) => (isRefusal(runtime.lastError) ? again() : callback(...results)));
        };
        return inject(PAUSES_MS);
      });
    }
  }
  if (manifest.permissions?.includes("activeTab")) repeatInjectionsThatOvertakeActiveTab();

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
    changeResult(notifications, method, noting);
  }

  // Each is reported as it is made, since a popup may close before the answer. `traceCalls` gives `create` a callback.
  let menuCalls = 0;
  intercept(chrome.contextMenus, "create", (create, self, args) => {
    const [properties, callback] = args;
    const call = `${performance.timeOrigin} ${menuCalls++}`;
    const answered = () => {
      if ("lastError" in runtime) report({ menu: "refused", id, call });
      return callback();
    };
    const id = Reflect.apply(create, self, typeof callback === "function" ? [properties, answered] : args);
    report({ menu: "create", id, call, properties: JSON.parse(JSON.stringify(properties)) });
    return id;
  });
  for (const menu of ["update", "remove", "removeAll"]) {
    intercept(chrome.contextMenus, menu, (call, self, args) => {
      const result = Reflect.apply(call, self, args);
      report({ menu, id: args[0], properties: menu === "update" && JSON.parse(JSON.stringify(args[1])) });
      return result;
    });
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
  return user;
}
