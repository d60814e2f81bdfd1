"""What one of the extension's pages shows in its controls, beside what is stored and what has been exported."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from engines.base import file_of, is_own_address
from engines.controls import finished_downloads
from engines.errors import SurfaceNotOpen
from engines.page_controls import PageControl
from orchestrator.harness.harness import Harness

_LONGEST_EXPORT = 1_000_000


@dataclass(frozen=True)
class Form:
    stored: Mapping[str, Any]
    """By area, with localStorage. A text that holds a JSON object or list is given as that."""
    page: str | None = None
    """The packaged file on show, if one is."""
    controls: tuple[PageControl, ...] = ()
    text: str = ""
    exported: str = ""
    """The latest download, or else the clipboard."""


async def read_form(harness: Harness, *, with_export: bool) -> Form:
    engine = harness.engine
    stored = _parsed(await engine.storage() | {"localstorage": (await engine.web_storage())["localstorage"]})
    exported = await _exported(harness) if with_export else ""
    with suppress(SurfaceNotOpen):
        page = harness.shown().page
        view = await page.view()
        if is_own_address(view.url):
            return Form(stored, file_of(view.url), tuple(await page.controls()), view.text, exported)
    return Form(stored, exported=exported)


async def _exported(harness: Harness) -> str:
    controls = harness.engine.controls
    if not (files := finished_downloads(controls.download_folder)):
        return await controls.clipboard()
    with max(files, key=lambda path: path.stat().st_mtime_ns).open(errors="replace", encoding="utf-8") as file:
        return file.read(_LONGEST_EXPORT)


def _parsed(areas: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    def parsed(value: Any) -> Any:
        with suppress(ValueError, RecursionError):
            return json.loads(value) if isinstance(value, str) and value.startswith(("{", "[", '"')) else value
        return value

    return {area: {key: parsed(value) for key, value in items.items()} for area, items in areas.items()}
