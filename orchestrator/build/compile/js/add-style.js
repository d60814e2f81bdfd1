// Goes ahead of a script that only run-time code loads, since nothing else would load the CSS that it imports.
(css) => {
  if (typeof document === "undefined") return;
  const style = document.createElement("style");
  style.textContent = css;
  (document.head ?? document.documentElement).append(style);
};
