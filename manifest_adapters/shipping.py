"""Puts the stand-ins that the rules asked for into the package, ahead of the code in each realm."""

import json
import re
from fnmatch import fnmatchcase
from importlib.resources import files as package_files
from urllib.parse import quote

from manifest_adapters.draft import Draft
from manifest_adapters.paths import file_path, url_path
from manifest_adapters.shapes import as_list, as_object, strings_at

PAGES = (".html", ".htm", ".xhtml")
# A tag before the doctype would put the page in quirks mode, and a character set must be declared early.
_PAGE_START = re.compile(
    rb"(?:\xef\xbb\xbf)?"
    rb"(?:\s*+(?:<!--.*?-->|<\?[^>]*>|<!doctype[^>]*>|<(?:html|head)(?:\s[^>]*)?>|<meta\s[^>]*charset[^>]*>))*+",
    re.DOTALL | re.IGNORECASE,
)
# Whatever stands before a "use strict" would disarm it.
_SCRIPT_START = re.compile(
    rb"""(?:\xef\xbb\xbf)?(?:#![^\n]*\n)?(?:(?:\s|//[^\n]*+|/\*.*?\*/)*+["']use strict["'])?""", re.DOTALL
)


def stand_in_file(name: str) -> bytes:
    return package_files("manifest_adapters.stand_ins").joinpath("js", name).read_bytes()


def ship_stand_ins(draft: Draft) -> None:
    if not draft.stand_ins:
        return
    folder = draft.stand_in_folder
    settings = json.dumps({"folder": folder, "listedLosses": sorted(draft.listed_losses), **draft.stand_in_settings})
    scripts = {
        "core.js": stand_in_file("core.js"),
        "settings.js": stand_in_file("settings.js").replace(b"{}", settings.encode()),
        **{name: stand_in_file(name) for name in draft.stand_ins},
    }
    draft.files.update({f"{folder}/{name}": code for name, code in scripts.items()})

    def paths_for(realm: str) -> list[str]:
        wanted = [name for name, realms in draft.stand_ins.items() if realms in (realm, "everywhere")]
        return [f"{folder}/{name}" for name in ("core.js", "settings.js", *wanted)] if wanted else []

    background_page = _lead_background(draft, paths_for("background"))
    sandboxed = [file_path(page) for _, page in strings_at(draft.manifest, "sandbox.pages.[]")]
    for page in draft.source:
        if page == background_page:
            _lead_page(draft, page, paths_for("background"))
        elif _has_scripts(draft, page) and not any(fnmatchcase(page, pattern) for pattern in sandboxed):
            _lead_page(draft, page, paths_for("pages"))


def _has_scripts(draft: Draft, path: str) -> bool:
    """A page with none calls nothing, and may be a template that the extension fetches."""
    return path.lower().endswith(PAGES) and b"<script" in draft.source[path].lower()


def _lead_background(draft: Draft, paths: list[str]) -> str | None:
    """Returns the background's page, if it is one."""
    background = as_object(draft.manifest.get("background"))
    if draft.family == "chromium":
        _lead_worker(draft, background, paths)
    elif isinstance(page := background.get("page"), str) and page and not background.get("scripts"):
        return url_path(page)
    elif paths and (background.get("scripts") or draft.needs_background):
        draft.manifest["background"] = background | {"scripts": [*paths, *as_list(background.get("scripts"))]}
    return None


def _lead_worker(draft: Draft, background: dict[str, object], paths: list[str]) -> None:
    written = background.get("service_worker")
    if not paths or not isinstance(written, str):
        return
    worker = url_path(written)
    code = draft.files.get(worker) or draft.source.get(worker)
    if code is None:
        return
    at = start.end() if (start := _SCRIPT_START.match(code)) else 0
    lead = loading(paths, as_module=background.get("type") == "module")
    draft.files[worker] = code[:at] + b";" + b"".join(lead) + code[at:]
    if worker in draft.source:
        draft.origins[worker] = worker


def loading(paths: list[str], *, as_module: bool) -> list[bytes]:
    """The statements by which a worker runs these scripts."""
    return [
        (f'import "/{quote(path)}";' if as_module else f'importScripts("/{quote(path)}");').encode() for path in paths
    ]


def _lead_page(draft: Draft, page: str, paths: list[str]) -> None:
    """The tags join an existing line, so every line keeps its number."""
    if paths:
        markup = draft.source[page]
        at = start.end() if (start := _PAGE_START.match(markup)) else 0
        tags = "".join(f'<script src="/{path}"></script>' for path in paths)
        draft.files[page] = markup[:at] + tags.encode() + markup[at:]
        draft.origins[page] = page
