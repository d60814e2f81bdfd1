"""The rules, and what one of them found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from manifest_adapters.records import Family

Level = Literal["error", "warning", "note"]

RULES: Mapping[str, str] = {
    "invalid-manifest": "The manifest cannot be read, or a value in it is wrong.",
    "ignored-in-manifest": "Browsers pass over this part of the manifest.",
    "manifest-v2": "Chromium no longer installs manifest_version 2.",
    "missing-file": "The manifest or a page names a file that the package lacks.",
    "unsupported-api": "A browser lacks this API.",
    "api-manifest-version": "This API belongs to the other manifest version.",
    "api-in-content-script": "Content scripts do not get this API.",
    "api-stand-in": "A browser lacks this API, and the adapted package has a stand-in.",
    "missing-permission": "This API needs a permission or a key that the manifest lacks.",
    "api-too-new": "This API is newer than the oldest browser that the manifest allows.",
    "refused-by-chromium": "Chromium refuses to install the extension.",
    "no-package": "There is no package for Mozilla's validator to read.",
    "store-name": "Mozilla takes its trademarks in a name only as a final 'for Firefox'.",
    "store-key": "The Chrome Web Store refuses a first upload that has a key.",
    "store-second-manifest": "The Chrome Web Store refuses a package with a second manifest.json.",
    "store-text-length": "The name or description is too long for a store.",
    "store-version": "A store does not take this version number.",
    "store-remote-code": "The stores do not take code that is loaded from a server.",
    "store-update-url": "An add-on that Mozilla hosts cannot update from elsewhere.",
    "store-data-collection": "A new Firefox add-on must declare what data it collects.",
}


@dataclass(frozen=True)
class Finding:
    """Lines and columns count from 1. A column counts UTF-16 code units, as browsers and SARIF do."""

    rule: str
    level: Level
    message: str
    file: str
    line: int | None = None
    column: int | None = None
    engines: tuple[Family, ...] = ()


def place_at(content: bytes, offset: int) -> tuple[int, int]:
    start = content.rfind(b"\n", 0, offset) + 1
    before = content[start:offset].decode("utf-8-sig", "replace")
    return content.count(b"\n", 0, start) + 1, len(before.encode("utf-16-le")) // 2 + 1
