"""What the extension has sought in web pages and how it has changed them, each with the line that its author wrote."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from engines.errors import SurfaceNotOpen
from engines.selector_uses import Frame, Traits, frames_of, matched_rules
from manifest_adapters.code import Code
from orchestrator.build.libraries import is_authors_path, starts_like_a_library
from orchestrator.harness.harness import Harness
from orchestrator.verify.record.host_page import HostReader

# A selector that is written in a call's arguments stands this close to the call.
_NEAR_A_CALL = 200
_NAME = re.compile(r"[\w-]{2,}")


@dataclass(frozen=True)
class Origin:
    """A place in the author's sources. It has no file when we cannot tell."""

    file: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Search:
    """`found` is the first element of the page's own that it matched. `sheet` names the style sheet of a rule."""

    selector: str
    origin: Origin
    found: Traits | None
    sheet: str | None = None
    is_in_frame: bool = False


@dataclass(frozen=True)
class PageEdit:
    """`verb` is `adds` or `removes`, or else `sends` for a request, which has no tag."""

    verb: str
    tag: str
    origin: Origin


@dataclass(frozen=True)
class SelectorReading:
    """The calls since the last reading, and the rules that match now. A rule that matches nothing is left out."""

    searches: tuple[Search, ...] = ()
    edits: tuple[PageEdit, ...] = ()
    sheets: frozenset[str] = frozenset()
    """The extension's style sheets that apply to the page."""
    own_names: frozenset[str] = frozenset()
    """The ids and classes that it has put in the page, each with its sign."""


class SelectorReader:
    def __init__(self, harness: Harness, host: HostReader) -> None:
        self._harness = harness
        self._host = host
        self._added_sheets: dict[str, tuple[str, Origin]] = {}
        """Its `<style>` elements in the page on show: each one's text, and the line that added it."""
        self._shown: object = None
        self._lines: dict[str, list[str]] = {}
        self._origins: dict[tuple[str, str], Origin] = {}

    async def read(self) -> SelectorReading:
        journal = self._harness.engine.journal
        rows, journal.selector_rows = journal.selector_rows, []
        if self._has_moved():
            self._added_sheets.clear()
        for row in (row for row in rows if "sheet" in row):
            self._added_sheets[f"<style>{row['sheet'][:100]}"] = row["sheet"], self._origin_of(row)
        sheets, rules = await self._rules()
        return SelectorReading(
            (*(self._search(row) for row in rows if "selector" in row), *rules),
            tuple(PageEdit(row["edit"], row["tag"], self._origin_of(row)) for row in rows if "edit" in row),
            sheets,
            frozenset(row["name"] for row in rows if "name" in row),
        )

    def _has_moved(self) -> bool:
        before, self._shown = self._shown, self._harness.host and self._harness.host.url
        return before != self._shown

    def _search(self, row: Mapping[str, Any]) -> Search:
        found = row["traits"] and Traits.from_json(row["traits"])
        return Search(row["selector"], self._origin_of(row), found, is_in_frame=row["isInFrame"])

    async def _rules(self) -> tuple[frozenset[str], list[Search]]:
        host = self._harness.host
        with suppress(SurfaceNotOpen):
            if host and host.url and host.url.startswith("http"):
                files = await self._host.content_sheets(host.page, host.url)
                texts = files | {name: text for name, (text, _) in self._added_sheets.items()}
                matched = await matched_rules(host.page, list(texts.values())) if texts else []
                return frozenset(texts), [
                    Search(one.selector, self._origin_of_rule(sheet, texts[sheet], one.selector), one.traits, sheet)
                    for sheet, own in zip(texts, matched, strict=True)
                    for one in own
                ]
        return frozenset(), []

    def _origin_of_rule(self, sheet: str, text: str, selector: str) -> Origin:
        if sheet in self._added_sheets:
            return self._added_sheets[sheet][1]
        if (sheet, selector) not in self._origins:
            at = offset_of_rule(selector, text)
            self._origins[sheet, selector] = self._written_at(sheet, *_line_and_column(text, at))
        return self._origins[sheet, selector]

    def _origin_of(self, row: Mapping[str, Any]) -> Origin:
        """A library or a helper may make the call, so the frame that has the selector's own words comes first."""
        frames = [frame for frame in frames_of(row) if frame[0] in self._harness.build.files]
        own = [frame for frame in frames if self._is_authors(frame)] or frames
        words = _NAME.findall(row.get("selector", ""))
        naming = (frame for frame in own if words and all(word in self._text_near(frame) for word in words))
        if frame := next(naming, next(iter(own), None)):
            return self._written_at(*frame)
        return next(self._quoting(row["selector"]), Origin()) if "selector" in row else Origin()

    def _quoting(self, selector: str) -> Iterator[Origin]:
        """For an injected function, whose calls have no address."""
        files = self._harness.build.files
        for quoted in (selector, selector.lstrip("#.")):
            for file in Code.of(files).mentioning(quoted).paths:
                text = files[file].decode("utf-8-sig", "replace")
                if found := re.search(f"[\"'`]{re.escape(quoted)}[\"'`]", text):
                    yield self._written_at(file, *_line_and_column(text, found.start()))

    def _is_authors(self, frame: Frame) -> bool:
        build, file = self._harness.build, frame[0]
        is_library = not build.compiled.map_of(file) and starts_like_a_library(
            "\n".join(self._lines_of(file)[:100]), may_be_a_bundle=True
        )
        return not is_library and is_authors_path(self._written_at(*frame).file or file)

    def _text_near(self, frame: Frame) -> str:
        file, line, column = frame
        text = "".join(self._lines_of(file)[line - 1 : line])
        return text[max(column - _NEAR_A_CALL, 0) : column + _NEAR_A_CALL]

    def _lines_of(self, file: str) -> list[str]:
        if file not in self._lines:
            self._lines[file] = self._harness.build.files[file].decode("utf-8-sig", "replace").split("\n")
        return self._lines[file]

    def _written_at(self, file: str, line: int | None, column: int | None) -> Origin:
        return Origin(*self._harness.build.source_place(file, line, column)[:2])


def offset_of_rule(selector: str, sheet: str) -> int | None:
    """Where a style sheet has that selector, or the inner part of a nested one. The browser has respelt it."""
    text = re.sub(r"/\*.*?\*/", lambda comment: " " * len(comment[0]), sheet, flags=re.DOTALL)
    pieces = re.findall(r"[\w-]+|[^\s\"']", selector.replace("::", ":"))
    for start in range(len(pieces)):
        spelt = r"""[\s"']*""".join(":{1,2}" if one == ":" else re.escape(one) for one in pieces[start:])
        if found := re.search(rf"(?:\A|[{{}};,])[\s&]*({spelt})\s*[,{{]", text, re.IGNORECASE):
            return found.start(1)
    return None


def _line_and_column(text: str, offset: int | None) -> tuple[int | None, int | None]:
    return (None, None) if offset is None else (text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))
