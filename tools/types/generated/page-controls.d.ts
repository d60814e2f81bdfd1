// engines/firefox/profile.py makes this module from engines/js/page-controls.js.
export function pageControls(window: Window, browser: Untyped, sought: Untyped): Untyped;
