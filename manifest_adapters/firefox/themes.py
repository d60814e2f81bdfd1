"""A Chrome theme. Firefox reads a theme's manifest with a schema of its own, which refuses unknown keys."""

from collections.abc import Callable, Iterator
from typing import Any

from manifest_adapters.draft import Change, Draft
from manifest_adapters.shapes import as_object
from manifest_adapters.wording import listing

_FIREFOX_THEME_KEYS = (
    "applications",
    "author",
    "browser_specific_settings",
    "dark_theme",
    "default_locale",
    "description",
    "developer",
    "homepage_url",
    "icons",
    "install_origins",
    "manifest_version",
    "name",
    "short_name",
    "theme",
    "theme_experiment",
    "version",
)
_NOTES_TO_CHROMIUM = ("minimum_chrome_version", "minimum_opera_version", "$schema")
_CHROME_COLORS = (
    "background_tab",
    "button_background",
    "frame_incognito",
    "ntp_header",
    "ntp_link",
    "ntp_section",
    "omnibox_",
    "tab_background_text_",
    "toolbar_button_icon",
)
_EQUIVALENT_COLORS = {
    "omnibox_background": "toolbar_field",
    "omnibox_text": "toolbar_field_text",
    "toolbar_button_icon": "icons",
}
_FIREFOX_BUTTON_COLORS = ("button_background_active", "button_background_hover")


def fit_theme(draft: Draft) -> Iterator[Change]:
    if not draft.is_theme:
        return
    manifest, theme = draft.manifest, draft.manifest["theme"]
    colors, images = as_object(theme.get("colors")), as_object(theme.get("images"))
    in_use = {key for key, value in manifest.items() if value and key not in _NOTES_TO_CHROMIUM}
    if foreign := _remove(manifest, lambda key: key not in _FIREFOX_THEME_KEYS):
        yield Change(
            f"Dropped {listing(foreign)}: a Firefox theme may hold nothing but its look and its description.",
            "reduced" if in_use.intersection(foreign) else "same",
        )
    for name, equivalent in _EQUIVALENT_COLORS.items():
        if name in colors:
            colors.setdefault(equivalent, colors.pop(name))
            yield Change(f"theme.colors.{name} became {equivalent}, Firefox's name for it.")
    if isinstance(scale_one := as_object(images.get("theme_frame")).get("100"), str):
        images["theme_frame"] = scale_one
        yield Change("Kept only the 100% theme.images.theme_frame: Firefox takes no sharper versions.", "reduced")
    lost = [
        *_remove(theme, lambda key: key == "tints"),
        *_remove(colors, lambda key: key.startswith(_CHROME_COLORS) and key not in _FIREFOX_BUTTON_COLORS),
        *_remove(images, lambda key: key.startswith("theme_") and key != "theme_frame"),
        *_remove(as_object(theme.get("properties")), lambda key: key.startswith("ntp_")),
    ]
    if lost:
        yield Change(f"Dropped {listing(lost)} from theme: Firefox keeps its own look for those parts.", "reduced")


def _remove(holder: dict[str, Any], is_unwanted: Callable[[str], bool]) -> list[str]:
    unwanted = list(filter(is_unwanted, holder))
    for key in unwanted:
        del holder[key]
    return unwanted
