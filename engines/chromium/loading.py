"""The folders that extensions are loaded from, their ids, and the profile's settings for those ids."""

import base64
import hashlib
import json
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


def asks_for_permissions(package: Package) -> bool:
    return any(package.manifest.get(key) for key in ("optional_permissions", "optional_host_permissions"))


def has_grants(generation: int) -> bool:
    return generation % _FOLDERS_FOR_EACH_WITH_GRANTS == 0


def id_of(package: Package, folder: Path) -> str:
    """Known before loading, so that the first event already has an owner."""
    key = package.manifest.get("key")
    lines = [line for line in key.splitlines() if not line.startswith("-----")] if isinstance(key, str) else None
    try:
        seed = base64.b64decode("".join(lines)) if lines else bytes(folder)
    except ValueError:  # Chromium is about to refuse it.
        seed = bytes(folder)
    return _id_from(seed)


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
