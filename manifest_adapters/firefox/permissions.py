"""API permissions that Firefox lacks, or grants in another way."""

from collections.abc import Iterator, Set

from manifest_adapters.code import Code
from manifest_adapters.draft import Change, Draft
from manifest_adapters.permission_names import CHROMIUM_ONLY_APIS, CHROMIUM_ONLY_FEATURES
from manifest_adapters.records import Manifest
from manifest_adapters.shapes import as_list, strings_in

_LACKING = {**{name: f"chrome.{name}" for name in CHROMIUM_ONLY_APIS}, **CHROMIUM_ONLY_FEATURES}
# Firefox grants these without a prompt, so requiring them asks nothing more of the user.
_NEVER_OPTIONAL = frozenset(
    {"alarms", "contextMenus", "declarativeNetRequestWithHostAccess", "dns", "identity", "storage", "unlimitedStorage"}
)
_ONLY_OPTIONAL = frozenset({"userScripts"})
# `writeText` counts by itself in a script that names the clipboard, since `navigator.clipboard` may have an alias.
_COPIES = r"""\.writeText\b|clipboard\s*\??\.write\b|execCommand\(\s*["'`](?i:copy|cut)["'`]"""


def fit_permissions(draft: Draft) -> Iterator[Change]:
    """A name that neither browser knows is left for Firefox to warn of."""
    manifest = draft.manifest
    for key in ("permissions", "optional_permissions"):
        for name in _take(manifest, key, _LACKING.keys()):
            draft.lacking.add(name)
            yield Change(f'Dropped "{name}" from {key}: Firefox has no {_LACKING[name]}.', "reduced")
    for name in _move(manifest, "optional_permissions", "permissions", _NEVER_OPTIONAL):
        draft.granted_anyway.add(name)
        yield Change(
            f'Moved "{name}" to permissions: Firefox cannot grant it later, so it is granted at install, '
            "and permissions.remove refuses the name.",
            "reduced",
        )
    for name in _move(manifest, "permissions", "optional_permissions", _ONLY_OPTIONAL):
        yield Change(
            f'Moved "{name}" to optional_permissions: in Firefox chrome.{name} is missing '
            "until the user grants it or the extension asks with permissions.request.",
            "reduced",
        )


def allow_copying(draft: Draft) -> Iterator[Change]:
    """Whether a call comes during a user's action cannot be read from the code, so any call counts."""
    is_asked_for = "clipboardWrite" in draft.strings("optional_permissions")
    if not draft.takes_stand_ins or draft.is_written_for_firefox_alone or is_asked_for:
        return
    candidates = draft.code.mentioning("clipboard", "execCommand").paths
    copying = next((path for path in candidates if Code(draft.source, (path,)).has(_COPIES)), None)
    if copying and draft.require("permissions", "clipboardWrite"):
        yield Change(
            f'Added the "clipboardWrite" permission, which Firefox asks the user to grant: {copying} writes to the '
            "clipboard. Without it Firefox allows that only just after a click or a key in the same page; Chrome does "
            "not need it."
        )


def take_permission(draft: Draft, name: str) -> bool:
    """Removes a permission whose API a stand-in can provide, and says whether it was there.

    If none ships after all, the caller says so with `forgo_permission`.
    """
    taken = [each for key in ("permissions", "optional_permissions") for each in _take(draft.manifest, key, {name})]
    draft.granted_anyway.update(taken)
    return bool(taken)


def forgo_permission(draft: Draft, name: str) -> None:
    draft.granted_anyway.discard(name)
    draft.lacking.add(name)


def _take(manifest: Manifest, key: str, names: Set[str]) -> list[str]:
    taken = [name for name in dict.fromkeys(strings_in(manifest.get(key))) if name in names]
    if taken:
        manifest[key] = [item for item in as_list(manifest[key]) if item not in taken]
    return taken


def _move(manifest: Manifest, source: str, target: str, names: Set[str]) -> list[str]:
    present = manifest.get(target, [])
    moved = _take(manifest, source, names) if isinstance(present, list) else []
    if moved:
        manifest[target] = present + [name for name in moved if name not in present]
    return moved
