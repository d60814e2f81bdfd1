/** A value that an extension or a browser supplies, and that has no one shape. */
type Untyped = any;
type AnyFunction = (...args: Untyped[]) => Untyped;

// The families' extension APIs differ, and our scripts add to them and wrap them by name.
declare var chrome: Untyped;
declare var browser: Untyped;

// From engines/js/timers.js and web-work.js, which are joined to the script that calls them.
declare function movableClock(scope: Untyped): Untyped;
declare function watchLoops(scope: Untyped, hasOwnGlobals: boolean, replace: Untyped): Untyped;
declare function watchBlocks(scope: Untyped, now: () => number): () => number;
declare function watchTimers(activity: Untyped): void;
declare function watchWebWork(activity: Untyped): void;
declare function watchFailedRequests(activity: Untyped): Untyped[];

// From engines/js/page-cover.js, page-menus.js and page-selectors.js.
declare function pageLooks(window: Untyped, helpers: Untyped): Untyped;
declare function pageMenus(window: Untyped, helpers: Untyped): Untyped;
declare function pageLoading(window: Untyped, helpers: Untyped): Untyped;
declare function pageStates(window: Untyped, helpers: Untyped): Untyped;
declare function pagePictures(window: Untyped, helpers: Untyped): Untyped;
declare function pageShadows(window: Untyped): Untyped;
declare function pageText(window: Untyped, helpers: Untyped): Untyped;
declare function pageSight(window: Window): Untyped;
declare function pageWords(window: Window): Untyped;
declare function pageCover(window: Window): Untyped;
declare function pageSelectors(window: Untyped, openRoots: Untyped[], isField: AnyFunction): Untyped;

// From engines/js/element-traits.js.
declare function elementTraits(element: Untyped): Untyped;
declare function selectorsInList(list: string): string[];

// From engines/js/page-controls.js, and from DevTools' console.
declare function pageControls(window: Window, browser: Untyped, sought: Untyped): Untyped;
declare function getEventListeners(target: EventTarget): object;

// From engines/js/web-storage.js, which is joined to the script that calls them.
declare function itemsOf(storage: Storage): Untyped;
declare function readWebStorage(origin: Untyped): Promise<string>;
