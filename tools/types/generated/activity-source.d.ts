// engines/firefox/profile.py makes this module from engines/js/activity.js.
declare const source: string;
export default source;
