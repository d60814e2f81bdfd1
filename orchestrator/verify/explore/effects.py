"""What a step has left behind, in a form that can be compared between browsers, and an expectation for each part."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from engines.base import file_of, is_own_address
from engines.controls import finished_downloads
from engines.page import PageView
from manifest_adapters.code import Code
from manifest_adapters.surfaces import declared_surfaces
from orchestrator.harness.actions.expecting import Expectation, ExpectStorage, ExpectText
from orchestrator.harness.actions.expecting_effects import (
    ExpectBadge,
    ExpectClipboard,
    ExpectDownload,
    ExpectNotification,
    ExpectRequest,
    ExpectTab,
)
from orchestrator.harness.harness import Harness
from orchestrator.json_values import ABSENT
from orchestrator.verify.compare.observed import portable
from orchestrator.verify.compare.texts import VARIES
from orchestrator.verify.compare.values import Mismatch
from orchestrator.verify.result import Observed

_WEB_OR_OWN = re.compile(r"https?:|\w+-extension:")
_LONGEST_EXPECTED = 120
_LISTS = ("tabs", "requests", "downloads", "notifications")


class Effects:
    """Asks only for what the extension has shown that it touches, since each question is a round trip."""

    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self._may_copy = bool(Code.of(harness.build.files).mentioning("clipboard", "execCommand"))

    async def read(self, view: PageView | None, tabs: list[str]) -> Observed:
        """`view` is of the page on show."""
        harness = self._harness
        controls, traffic, folder = (
            harness.engine.controls,
            harness.process.proxy.traffic,
            harness.engine.controls.download_folder,
        )
        called = " ".join(harness.engine.journal.call_counts)
        shown = await controls.notifications() if ".notifications.create" in called else []
        requests = (
            f"{one.method} {one.url.partition('?')[0]}"
            for one in traffic.requests
            if "/parts/" not in one.url and one.url not in harness.site.placeholder_urls and one.method != "OPTIONS"
        )
        own_tab = file_of(view.url) if view and "-extension://" in view.url else None
        name = harness.surface.name if harness.surface else own_tab or "content"
        found: dict[str, Any] = {
            "storage": await harness.engine.storage()
            if ".storage." in called
            else {"local": {}, "sync": {}, "session": {}},
            "surfaces": {name: {"text": view.text}} if view else {},
            "badge": await controls.badge() if ".setBadgeText" in called else "",
            "clipboard": await controls.clipboard() if self._may_copy else "",
            "tabs": _lines(filter(self._is_compared, tabs)),
            "requests": _lines(requests),
            "downloads": _lines(path.relative_to(folder).as_posix() for path in finished_downloads(folder)),
            "notifications": _lines(f"{one.title}: {one.message}" for one in shown),
        }
        # A row's place in the order must not depend on the extension's address.
        same_anywhere = portable(harness.build.manifest, found)
        return {**same_anywhere, **{name: _lines(same_anywhere[name].split("\n")) for name in _LISTS}}

    def _is_compared(self, url: str) -> bool:
        """Each browser shows the surfaces in its own way."""
        surfaces = map(file_of, declared_surfaces(self._harness.build.manifest).values())
        is_surface = is_own_address(url) and file_of(url) in surfaces
        return bool(_WEB_OR_OWN.match(url)) and "-stand-ins/" not in url and not is_surface


def by_whole_rows(found: Mismatch, left: Sequence[Observed], right: Sequence[Observed]) -> Mismatch:
    """A list's difference as the rows that only one side has, in every run. Words alone would say less."""
    if found.where not in _LISTS:
        return found
    lefts, rights = ([set(run[found.where].split("\n")) for run in runs] for runs in (left, right))
    own, others = (set.intersection(*mine).difference(*theirs) for mine, theirs in ((lefts, rights), (rights, lefts)))
    return Mismatch(found.where, _lines(own), _lines(others)) if _lines(own | others) else found


def _lines(rows: Iterable[str]) -> str:
    # The browsers number a second file of one name in different ways.
    return "\n".join(sorted({re.sub(r" ?\(\d+\)(?=(\.\w+)?$)", "", row) for row in rows}))


def expectation_for(found: Mismatch) -> Expectation | None:
    """One that holds on one side only: for what the first has, or else against what the second has."""
    kind, _, rest = found.where.partition(".")
    if kind == "storage":
        area, _, path = rest.partition(".")
        key = re.sub(r"\[(\d+)]", r".\1", path)
        written = None if found.left is ABSENT else json.dumps(found.left, ensure_ascii=False)
        # A text is quoted only by the lines that differ.
        is_whole = written is None or not (VARIES in written or "\\n" in written or len(written) > _LONGEST_EXPECTED)
        return ExpectStorage(area, key, written, absent=written is None) if is_whole and key else None
    if kind == "badge":
        return ExpectBadge(str(found.left).replace(VARIES, "*"))
    own, others = (str(side).split("\n") for side in (found.left, found.right))
    only = [(line, False) for line in own if line not in others] + [(line, True) for line in others if line not in own]
    for line, absent in only:
        pattern = line.replace(VARIES, "*").replace("extension://self", "*")
        if kind in ("tabs", "requests", "downloads") and line:
            if kind == "requests":
                return ExpectRequest(pattern.split()[-1], absent=absent)
            return ExpectTab(pattern, absent=absent) if kind == "tabs" else ExpectDownload(pattern, absent=absent)
        words = max(re.split(f"{VARIES}|extension://self|EXTENSION_ID", line), key=len).strip()
        if 0 < len(words) <= _LONGEST_EXPECTED and words not in "\n".join(own if absent else others):
            if kind == "surfaces":
                return ExpectText(text=words, absent=absent)
            return (ExpectClipboard if kind == "clipboard" else ExpectNotification)(words, absent=absent)
    return None
