/** A value that an extension or a browser supplies, and that has no one shape. */
type Untyped = any;
type AnyFunction = (...args: Untyped[]) => Untyped;

// The families' extension APIs differ, and our scripts add to them and wrap them by name.
declare var chrome: Untyped;
declare var browser: Untyped;

// From engines/js/timers.js and web-work.js, which are joined to the script that calls them.
declare function watchTimers(activity: Untyped): void;
declare function watchWebWork(activity: Untyped): void;

// From engines/js/page-controls.js, and from DevTools' console.
declare function pageControls(window: Window, eventsOf: AnyFunction, shadowOf: AnyFunction, sought: Untyped): Untyped[];
declare function getEventListeners(target: EventTarget): object;
