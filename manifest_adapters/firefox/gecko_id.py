"""An add-on id that stays the same across edits, versions and folders."""

import unicodedata
import uuid
from collections.abc import Iterator

from manifest_adapters.draft import Change, Draft
from manifest_adapters.parse import display_name
from manifest_adapters.shapes import as_object
from manifest_adapters.wording import printable

# Changing this changes every derived id, and so cuts users off from their stored data.
_NAMESPACE = uuid.UUID("6f0c1d0e-52a4-4b7b-9a53-0f3e8c7b21d4")
_SETTINGS = "browser_specific_settings"


def ensure_gecko_id(draft: Draft) -> Iterator[Change]:
    manifest = draft.manifest
    settings = manifest.get(_SETTINGS, {})
    if not isinstance(settings, dict) or not isinstance(settings.get("gecko", {}), dict):
        return
    legacy = as_object(as_object(manifest.get("applications")).get("gecko"))
    legacy_is_read = not draft.is_v3 and "gecko" not in settings
    if legacy_is_read and "id" in legacy:
        return
    if legacy and (draft.is_v3 or "id" not in settings.get("gecko", {})):
        del manifest["applications"]
        manifest[_SETTINGS] = settings = {**settings, "gecko": {**legacy, **settings.get("gecko", {})}}
        yield Change(f"applications.gecko moved to {_SETTINGS}.gecko, which Firefox reads in its place.")
    if "id" not in settings.get("gecko", {}):
        basis, identifier = _derive_id(draft)
        manifest[_SETTINGS] = {**settings, "gecko": {**settings.get("gecko", {}), "id": identifier}}
        yield Change(
            f"Added the Gecko id {identifier}, derived from the extension's {basis}: "
            "Firefox needs an id for storage.sync and for signing."
        )


def _derive_id(draft: Draft) -> tuple[str, str]:
    key = draft.manifest.get("key")
    if isinstance(key, str) and key:
        basis, text = "key", key
    else:
        # Many extensions share a placeholder such as __MSG_name__, so the name is resolved first.
        basis, text = "name", display_name(draft.manifest, draft.source) or ""
    seed = printable(unicodedata.normalize("NFC", f"{basis}:{text}"))
    return basis, f"{{{uuid.uuid5(_NAMESPACE, seed)}}}"
