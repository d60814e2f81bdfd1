"""What a run stored and showed, in a form that is the same wherever the extension is installed."""

import re
from collections.abc import Mapping
from typing import Any

from manifest_adapters.records import Manifest
from manifest_adapters.shapes import as_object
from orchestrator.harness.pages import View
from orchestrator.verify.result import Observed

_OWN_ADDRESS = re.compile(r"(?:chrome|moz)-extension(:|%3A)(//|%2F%2F)[\w-]+")
_OWN_ID = r"\b[a-p]{32}\b|\b[0-9a-f]{40}@temporary-addon"
# Each browser numbers these in its own way, and may give the same number in every run.
_NUMBERED_BY_THE_BROWSER = {"tabId", "windowId", "frameId", "groupId", "openerTabId", "documentId"}
_DEEPEST = 64


def observed(
    manifest: Manifest, storage: Mapping[str, Any], views: Mapping[str, View], readings: Mapping[str, Any]
) -> Observed:
    """`readings` are what a scenario's lines read."""
    surfaces = {
        name: {"text": view.text, **({"url": view.url, "markup": view.markup} if name == "content" else {})}
        for name, view in views.items()
        if not view.closed
    }
    return portable(manifest, {"storage": dict(storage), "surfaces": surfaces, "scenario": dict(readings)})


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
