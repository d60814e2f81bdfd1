// Gives the page of every tab one size, whatever the size of its window.
let sheet = null;

export function useViewport(size) {
  const sheets = Cc["@mozilla.org/content/style-sheet-service;1"].getService(Ci.nsIStyleSheetService);
  if (sheet) sheets.unregisterSheet(sheet, sheets.USER_SHEET);
  sheet = null;
  if (size) {
    const sides = ["", "min-", "max-"].map(
      (limit) => `${limit}width: ${size[0]}px !important; ${limit}height: ${size[1]}px !important;`,
    );
    const rule = `#tabbrowser-tabpanels .browserStack > browser { position: absolute !important; ${sides.join(" ")} }`;
    const css = `@-moz-document url("chrome://browser/content/browser.xhtml") { ${rule} }`;
    sheet = Services.io.newURI(`data:text/css,${encodeURIComponent(css)}`);
    sheets.loadAndRegisterSheet(sheet, sheets.USER_SHEET);
  }
  // Measuring lays the windows out, which tells the pages their new size.
  for (const window of Services.wm.getEnumerator("navigator:browser"))
    window.document.documentElement.getBoundingClientRect();
}
