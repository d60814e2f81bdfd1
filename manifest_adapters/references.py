"""The files that a manifest names."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from manifest_adapters.locales import PLACEHOLDER, default_messages_file
from manifest_adapters.paths import file_path, is_remote, url_path
from manifest_adapters.records import KeyPath, Manifest
from manifest_adapters.shapes import strings_at

Kind = Literal["script", "style", "page", "data", "image"]


@dataclass(frozen=True)
class Reference:
    path: str
    key_path: KeyPath
    kind: Kind

    @property
    def escapes(self) -> bool:
        return self.path.partition("/")[0] == ".."


_BUTTONS = ("action", "browser_action", "page_action")
_PAGES = (
    "background.page",
    *(f"{button}.default_popup" for button in _BUTTONS),
    "options_page",
    "options_ui.page",
    "side_panel.default_path",
    "sidebar_action.default_panel",
    "devtools_page",
    "chrome_url_overrides.*",
    "sandbox.pages.[]",
)
_IMAGES = (
    "icons.*",
    *(
        f"{button}.{icon}"
        for button in (*_BUTTONS, "sidebar_action")
        for icon in ("default_icon", "default_icon.*", "theme_icons.[].light", "theme_icons.[].dark")
    ),
    *(f"{theme}.images.{image}" for theme in ("theme", "dark_theme") for image in ("*", "*.*", "*.[]")),
)
_DATA = ("declarative_net_request.rule_resources.[].path", "storage.managed_schema")
_WEB_ACCESSIBLE = ("web_accessible_resources.[]", "web_accessible_resources.[].resources.[]")

# Chromium reads some values as URLs and others as file names, in which `#` and `%` are ordinary characters.
_PLACES: tuple[tuple[Kind, Callable[[str], str], tuple[str, ...]], ...] = (
    ("script", url_path, ("background.service_worker", "background.scripts.[]", "user_scripts.api_script")),
    ("script", file_path, ("content_scripts.[].js.[]",)),
    ("style", file_path, ("content_scripts.[].css.[]",)),
    ("page", url_path, _PAGES),
    ("image", file_path, _IMAGES),
    ("data", file_path, _DATA),
    ("data", url_path, _WEB_ACCESSIBLE),
)


def references(manifest: Manifest) -> list[Reference]:
    """Globs, remote URLs and localised paths are left out. Resolve browser prefixes first."""
    found = [
        Reference(path, key_path, kind)
        for kind, normalise, selectors in _PLACES
        for selector in selectors
        for key_path, written in strings_at(manifest, selector)
        if _names_one_file(written, key_path) and (path := normalise(written)) and "*" not in path
    ]
    if messages := default_messages_file(manifest):
        found.append(Reference(file_path(messages), ("default_locale",), "data"))
    return found


def _names_one_file(written: str, key_path: KeyPath) -> bool:
    is_gradient = str(key_path[-1]).endswith("-gradient")
    return not (is_remote(written) or PLACEHOLDER.search(written) or is_gradient)
