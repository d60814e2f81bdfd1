"""The scripts of `js/` that read a page, each joined to the files that it calls."""

from engines.base import script

_JOINED = {
    "page.js": (
        "page-cover.js",
        "page-looks.js",
        "page-menus.js",
        "page-pictures.js",
        "page-shadows.js",
        "page-sight.js",
        "page-text.js",
        "page-states.js",
        "page-words.js",
        "page-loading.js",
        "page-selectors.js",
    ),
    "page-controls.js": ("page-cover.js", "page-selectors.js"),
}


def page_script(name: str) -> str:
    return "".join(script("engines", one) for one in (*_JOINED[name], name))


def web_storage_expression() -> str:
    """Gives the `localstorage` and `indexeddb` of the page in which it runs, as JSON text."""
    functions = script("engines", "web-storage.js") + script("engines", "window-storage.js")
    return f"(() => {{{functions}return webStorage();}})()"
