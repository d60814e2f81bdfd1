// The realm's clock, which runs like the real one and can be moved ahead of it. Times are in milliseconds.
// biome-ignore lint/correctness/noUnusedVariables: activity.js calls it.
function movableClock(scope) {
  const { performance } = scope;
  const realNow = performance.now.bind(performance);
  const realDate = Date.now;
  const realOrigin = performance.timeOrigin;
  // A script in a web page's own world shares its globals with the page, which keeps the real clock.
  const isMovable =
    !scope.document ||
    scope !== globalThis ||
    scope.location.protocol.endsWith("-extension:") ||
    Boolean(globalThis.chrome?.runtime?.id);
  // How far ahead the date is, and how much of that was added while this realm ran.
  let offset = 0;
  let moved = 0;

  const clock = {
    isMovable,
    realDate,
    realTime: () => realOrigin + realNow(),
    now: () => realNow() + moved,
    date: () => realDate() + offset,
    fromReal: (timestamp) => timestamp + moved,
    // For time that passed before the realm began.
    catchUp(total) {
      offset = Math.max(offset, total);
    },
    move(step, total) {
      moved += step;
      offset = total;
    },
  };
  if (!isMovable) return clock;

  // Libraries keep `Date.now` from their first line, so these are replaced at once. They print as the originals do.
  const originals = new WeakMap();
  function disguised(original, handler) {
    const proxy = new Proxy(original, handler);
    originals.set(proxy, original);
    return proxy;
  }
  Function.prototype.toString = disguised(Function.prototype.toString, {
    apply: (print, self, args) => Reflect.apply(print, originals.get(self) ?? self, args),
  });
  const adding = (original, amount) =>
    disguised(original, { apply: (read, self, args) => Reflect.apply(read, self, args) + amount() });

  // A Firefox content script has a `Date` of its own, and the window's.
  for (const owner of new Set([globalThis, scope])) {
    const RealDate = owner.Date;
    const MovedDate = disguised(RealDate, {
      apply: () => String(new RealDate(clock.date())),
      construct: (_, args, newTarget) =>
        Reflect.construct(
          RealDate,
          args.length ? args : [clock.date()],
          newTarget === MovedDate ? RealDate : newTarget,
        ),
      get: (_, name) => (name === "now" && owner !== globalThis ? Date.now : RealDate[name]),
    });
    if (owner === globalThis) {
      RealDate.now = adding(RealDate.now, () => offset);
      RealDate.prototype.constructor = MovedDate;
    }
    owner.Date = MovedDate;
  }

  const { prototype } = scope.Performance;
  prototype.now = adding(prototype.now, () => moved);
  for (const [owner, name, amount] of [
    [prototype, "timeOrigin", () => offset - moved],
    [scope.Event.prototype, "timeStamp", () => moved],
  ]) {
    const property = Object.getOwnPropertyDescriptor(owner, name);
    Object.defineProperty(owner, name, { ...property, get: adding(property.get, amount) });
  }
  return clock;
}
