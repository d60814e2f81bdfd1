"""What a step has left behind, in a form that is the same wherever the extension is installed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from manifest_adapters.records import Manifest
from manifest_adapters.shapes import as_object
from orchestrator.json_values import ABSENT
from orchestrator.verify.compare.values import Mismatch, mismatches

Observed = Mapping[str, Any]
"""JSON, with such keys as `storage` and `surfaces`."""

LISTS = ("tabs", "requests", "downloads", "notifications")

_OWN_ADDRESS = re.compile(r"(?:chrome|moz)-extension(:|%3A)(//|%2F%2F)[\w-]+")
_OWN_ID = r"\b[a-p]{32}\b|\b[0-9a-f]{40}@temporary-addon"
# Each browser numbers these in its own way, and may give the same number in every run.
_NUMBERED_BY_THE_BROWSER = {"tabId", "windowId", "frameId", "groupId", "openerTabId", "documentId"}
_DEEPEST = 64


def joined(parts: Iterable[Observed]) -> Observed:
    whole: dict[str, dict[str, Any]] = {}
    for part in parts:
        for name, values in part.items():
            whole.setdefault(name, {}).update(values)
    return whole


def as_rows(rows: Iterable[str]) -> str:
    # The browsers number a second file of one name in different ways.
    return "\n".join(sorted({re.sub(r" ?\(\d+\)(?=(\.\w+)?$)", "", row) for row in rows}))


def comparable_mismatches(left: Sequence[Observed], right: Sequence[Observed]) -> list[Mismatch]:
    found = [
        one
        for one in mismatches(left, right)
        # A surface that only one side opens is reported elsewhere, and so is a line that only one side runs.
        if one.where.startswith("storage.") or ABSENT not in (one.left, one.right)
    ]
    text_differs = any(one.where == "surfaces.content.text" for one in found)
    return [one for one in found if not (text_differs and one.where == "surfaces.content.markup")]


def portable(manifest: Manifest, values: dict[str, Any]) -> Observed:
    """Without the extension's address and id, and the numbers that the browser gives out."""
    settings = manifest.get("browser_specific_settings") or manifest.get("applications")
    gecko_id = as_object(as_object(settings).get("gecko")).get("id")
    own_id = re.compile(f"{_OWN_ID}|{re.escape(gecko_id)}" if gecko_id and isinstance(gecko_id, str) else _OWN_ID)

    def anywhere(value: Any, depth: int) -> Any:
        if isinstance(value, str):
            return own_id.sub("EXTENSION_ID", _OWN_ADDRESS.sub(r"extension\1\2self", value))
        if depth > _DEEPEST:
            return None
        if isinstance(value, dict):
            return {
                anywhere(key, 0): "ID" if key in _NUMBERED_BY_THE_BROWSER and item else anywhere(item, depth + 1)
                for key, item in value.items()
            }
        return [anywhere(item, depth + 1) for item in value] if isinstance(value, list) else value

    found: Observed = anywhere(values, 0)
    return found
