// engines/firefox/profile.py makes this module from engines/js/page.js.
export function pageHelpers(window: Window): Untyped;
