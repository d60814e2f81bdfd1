"""The folders that extensions are loaded from, their ids, and the profile's settings for those ids."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from engines.base import Package, Patch

INSTALLS_IN_A_PROFILE = 500
_DISABLED_BY_THE_USER = 1
# The optional permissions for which Chromium shows a prompt.
PROMPTED = (
    "bookmarks", "clipboardRead", "clipboardWrite", "contentSettings", "declarativeNetRequestFeedback",
    "desktopCapture", "downloads", "downloads.open", "downloads.ui", "favicon", "history", "identity.email",
    "management", "nativeMessaging", "notifications", "pageCapture", "privacy", "readingList", "sessions",
    "system.storage", "tabCapture", "tabGroups", "tabs", "topSites", "webAuthenticationProxy", "webNavigation",
)  # fmt: skip
# Only some folders have the grants, since Chromium rewrites all these settings at every change.
_FOLDERS_FOR_EACH_WITH_GRANTS = 10

_STRING, _COMMENT = rb'"(?:[^"\\]|\\.)*+"', rb"//[^\n]*+|/\*.*?\*/"
_GAP = rb"(?:\s|%b)*+" % _COMMENT
_TOKEN = re.compile(
    rb"(?P<name>%b)%b:%b(?P<value>%b)?|%b|%b|[{}]" % (_STRING, _GAP, _GAP, _STRING, _STRING, _COMMENT), re.DOTALL
)
_KEY_NAME = re.compile(rb'"(k|\\(u00|x)6[bB])(e|\\(u00|x)65)(y|\\(u00|x)79)"')


def asks_for_permissions(package: Package) -> bool:
    return any(package.manifest.get(key) for key in ("optional_permissions", "optional_host_permissions"))


def has_grants(generation: int) -> bool:
    return generation % _FOLDERS_FOR_EACH_WITH_GRANTS == 0


def id_of(package: Package, folder: Path) -> str:
    """Known before loading, so that the first event already has an owner."""
    return _id_from(key_of(package) or bytes(folder))


def key_of(package: Package) -> bytes | None:
    """As Chromium reads it. Under any other id than the one that we expect, the extension would have file access."""
    try:
        *_, found = _keys_in(package.read("manifest.json"))
        text = json.loads(re.sub(rb"\\x(?=[0-9a-fA-F]{2})", rb"\\u00", found["value"] or b'""'), strict=False)
        armoured = re.fullmatch(r"-----BEGIN.*?KEY-----(.*)-----END.*", text, re.DOTALL)
        return base64.b64decode(armoured[1] if armoured else text)
    except (OSError, ValueError):  # It has none, or Chromium is about to refuse it.
        return None


def without_key(manifest: bytes) -> bytes:
    """The key is renamed, which leaves every other byte, and any fault in them, for Chromium to judge."""
    for found in list(_keys_in(manifest)):
        start, end = found.span("name")
        manifest = manifest[:start] + b'"'.ljust(end - start - 1, b"x") + b'"' + manifest[end:]
    return manifest


def _keys_in(manifest: bytes) -> Iterator[re.Match[bytes]]:
    """Each top-level `key`. It is sought in the text, since Chromium reads some manifests that we cannot."""
    depth = 0
    for token in _TOKEN.finditer(manifest):
        depth += (token[0] == b"{") - (token[0] == b"}")
        if depth == 1 and token["name"] and _KEY_NAME.fullmatch(token["name"]):
            yield token


def cannot_be_refused(patch: Patch, package: Package, folder: Path) -> bool:
    """Of the scripts that it already has, Chromium reads only the declared content scripts as it loads."""
    declared = json.dumps(package.manifest.get("content_scripts"), ensure_ascii=False)
    return not patch.removed and all(
        path.suffix in (".js", ".mjs") and path.is_file() and path.name not in declared
        for path in map(folder.joinpath, patch.written)
    )


def folder_of(scratch: Path, generation: int) -> Path:
    return scratch / f"extension-{generation}"


def check_folder_of(scratch: Path, number: int) -> Path:
    return scratch / f"as-shipped-{number}"


def preset_settings(scratch: Path, keyed_id: str | None) -> dict[str, object]:
    """An unpacked extension may read any file on the disk, unless it finds a setting against that when it loads.

    Both its folder's id and the id from its `key` need it. An uninstall deletes it, so a folder serves only until then.
    """
    no_files = {"newAllowFileAccess": False}
    never_runs = {**no_files, "disable_reasons": [_DISABLED_BY_THE_USER]}
    # No input reaches a permission prompt, and Chromium shows none for what was granted once. The prelude answers it.
    granted_once = {**no_files, "runtime_granted_permissions": {"api": PROMPTED, "explicit_host": ["<all_urls>"]}}
    settings: dict[str, object] = {keyed_id: granted_once} if keyed_id else {}
    for number in range(INSTALLS_IN_A_PROFILE):
        settings[_id_from(bytes(folder_of(scratch, number)))] = granted_once if has_grants(number) else no_files
        settings[_id_from(bytes(check_folder_of(scratch, number)))] = never_runs
    return settings


def _id_from(seed: bytes) -> str:
    return hashlib.sha256(seed).hexdigest()[:32].translate(str.maketrans("0123456789abcdef", "abcdefghijklmnop"))
