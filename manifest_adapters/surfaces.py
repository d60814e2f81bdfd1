"""What a manifest declares: its pages, its background and its permissions."""

import re

from manifest_adapters.match_patterns import looks_like_pattern
from manifest_adapters.paths import file_path, is_remote, split_url
from manifest_adapters.records import Manifest
from manifest_adapters.shapes import as_object, strings_at, strings_in

_NO_PANEL = re.compile(r"firefox-stand-ins(-\d+)?/no-panel\.html")
_SURFACES = {
    "popup": ("action.default_popup", "browser_action.default_popup", "page_action.default_popup"),
    "options": ("options_ui.page", "options_page"),
    "side-panel": ("side_panel.default_path", "sidebar_action.default_panel"),
    "devtools": ("devtools_page",),
    "newtab": ("chrome_url_overrides.newtab",),
    "history": ("chrome_url_overrides.history",),
    "bookmarks": ("chrome_url_overrides.bookmarks",),
}


def declared_surfaces(manifest: Manifest) -> dict[str, str]:
    """Each surface's page, as a URL relative to the extension's root."""
    surfaces: dict[str, str] = {}
    for name, selectors in _SURFACES.items():
        for selector in selectors:
            for _, url in strings_at(manifest, selector):
                path, query = split_url(url.strip())
                # The stand-in's page for a panel that the extension sets later is none of its own.
                if path and not _NO_PANEL.fullmatch(path):
                    surfaces.setdefault(name, url if is_remote(url) else file_path(path) + query)
    return surfaces


def declares_background(manifest: Manifest) -> bool:
    background = as_object(manifest.get("background"))
    return any(background.get(key) for key in ("service_worker", "scripts", "page"))


def permissions(manifest: Manifest) -> set[str]:
    """Required and optional API permissions, without hosts."""
    names = strings_in(manifest.get("permissions")) + strings_in(manifest.get("optional_permissions"))
    return {name for name in names if not looks_like_pattern(name)}
