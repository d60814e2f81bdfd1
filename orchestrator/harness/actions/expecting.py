"""Waiting for the extension to show or store something."""

import json
import re
import time
import unicodedata
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

from engines.errors import NoMatch
from engines.events import WEB_STORAGE_AREAS
from engines.page import Locator, Page
from engines.snapshot import text_of
from orchestrator.errors import Refusal, UsageError
from orchestrator.harness.actions.action import EXPECTATIONS, WHAT_A_TARGET_IS, Action, Host, check_timeout
from orchestrator.harness.actions.outcomes import Done
from orchestrator.harness.actions.state import ALL_AREAS, OfHostPage, check_area, stored_in
from orchestrator.harness.pages import Shown
from orchestrator.harness.stored_values import amount_of, parts_named
from orchestrator.json_values import ABSENT, quoted, quoted_apart
from orchestrator.parameters import Param, offering
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness

_POLL_SECONDS = 0.03
_NEWER_TAGS = {"dialog", "main", "picture", "search", "slot", "template"}
# Scripts from U+0E00 on, such as Thai and Chinese, put no space between words.
_LETTER = r"(?=\w)[\x00-\u0dff\u1e00-\u1fff]"
# An editor may put in the first of each pair as one types the second.
_TYPOGRAPHIC = str.maketrans({"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u2026": "..."})

Absent = Annotated[bool, Param("It must not be there once the extension is quiet.")]


@dataclass(frozen=True)
class Expectation(Action[Done]):
    """Asks again and again until it is met, or the time is up."""

    group = EXPECTATIONS
    reads_only = True

    timeout: Annotated[float, Param("How long to wait for it.", metavar="SECONDS")] = field(default=5.0, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_timeout(self.timeout)

    @abstractmethod
    async def why_unmet(self, harness: "Harness", settings: Settings) -> str | None: ...

    @abstractmethod
    def when_met(self, harness: "Harness") -> str: ...

    @property
    def is_absence(self) -> bool:
        """It would also hold before the extension had done anything."""
        return bool(getattr(self, "absent", False))

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        end = time.monotonic() + self.timeout
        await self._wait_until_met(harness, settings, end)
        if not self.is_absence:
            return Done(self.when_met(harness), {"met": True})
        while True:
            unsettled = await self._wait_for_quiet(harness, settings, end)
            if not await self.why_unmet(harness, settings):
                caveat = f" The extension was not yet quiet: {unsettled}." if unsettled else ""
                return Done(f"{self.when_met(harness)}{caveat}", {"met": True})
            await self._wait_until_met(harness, settings, end)

    async def _wait_until_met(self, harness: "Harness", settings: Settings, end: float) -> None:
        import asyncio

        while sentence := await self.why_unmet(harness, settings):
            if time.monotonic() >= end:
                raise Refusal("expectation-failed", sentence)
            await asyncio.sleep(_POLL_SECONDS)

    async def _wait_for_quiet(self, harness: "Harness", settings: Settings, end: float) -> str | None:
        """For as long as the same expectation without `--absent` would wait. Returns what is still unfinished."""
        from orchestrator.harness.settle import Settler

        settler = harness.settler(settings.settle)
        await settler.settle()
        if settler.unsettled and (left := end - time.monotonic()) > 0:
            settler = Settler(harness.engine, left, ignore_repeats=True)
            await settler.settle()
        return settler.unsettled


@dataclass(frozen=True)
class ExpectText(Expectation):
    """Wait until the page shows a text, as whole words. Exits 1 if it never does."""

    command = "expect-text"

    target: Annotated[
        str | None, Param(f"{WHAT_A_TARGET_IS} Default: the whole page.", positional=True, metavar="[TARGET]")
    ] = None
    text: Annotated[str | None, Param("What it is to show.", positional=True, metavar="TEXT", free_text=True)] = None
    host: Host = False
    exact: Annotated[bool, Param("It must be the whole text.")] = False
    absent: Absent = False

    def __post_init__(self) -> None:
        super().__post_init__()
        words = _given(self.target, self.text)
        target, text = words if len(words) > 1 else (None, "".join(words))
        if not text.strip() and not self.exact:
            raise UsageError("bad-arguments", "Every page holds an empty text: give some, or add --exact.")
        if self.absent and target and _is_prose(target):
            raise UsageError("bad-arguments", f"{target!r} names no element: put the whole text in quotes.")
        self._normalise(target=target or None, text=" ".join(text.split()))

    @property
    def is_absence(self) -> bool:
        return self.absent or not self.text

    def is_in(self, shown: str) -> bool:
        text = self.text or ""
        return _plain(shown) == _plain(text) if self.exact else has_words(shown, text)

    async def why_unmet(self, harness: "Harness", settings: Settings) -> str | None:
        shown, locator = harness.shown(self.host), None
        try:
            if self.target:
                shown, locator = await harness.locate(self.target, self.host, suggest=False)
            async with shown.expected_open() as page:
                texts = await _texts(page, locator, every_match=self.absent)
                if not (locator or self.exact or self.is_in(texts[0])):
                    # Only the accessibility tree goes through frames.
                    texts = [*filter(self.is_in, [text_of(await page.snapshot())])] or texts
        except NoMatch:
            # Even with --absent: under a mistyped target, the expectation could never fail.
            return f"Expected {self._sought(harness)}, but there is no {self._place(shown)}.{self._hint_for_no_match()}"
        wrong = [harness.passwords.hide(found) for found in texts if self.is_in(found) == self.absent]
        if not wrong:
            return None
        wanted, found = quoted_apart(harness.passwords.hide(self.text), wrong[0])
        return f"Expected {self._sought(harness, wanted)}, but {self._place(shown)} shows {found}."

    def when_met(self, harness: "Harness") -> str:
        return f"Found {self._sought(harness)}."

    def _place(self, shown: Shown) -> str:
        return f"{self.target} inside the {shown.label}" if self.target else f"the {shown.label}"

    def _sought(self, harness: "Harness", quote: str = "") -> str:
        return f"{'no ' * self.absent}{'exactly ' * self.exact}{quote or quoted(harness.passwords.hide(self.text))}"

    def _hint_for_no_match(self) -> str:
        if self.absent:
            return " To say that a text is nowhere, give it alone, in quotes."
        return " If that is part of the text, put the whole text in quotes." * str(self.target).isalpha()


@dataclass(frozen=True)
class ExpectStorage(Expectation):
    """Wait until the extension has stored a value. Exits 1 if it never does."""

    command = "expect-storage"

    area: Annotated[
        str | None,
        Param(
            "local, sync, session, localstorage or indexeddb. Default: any of the first three.",
            positional=True,
            metavar="[AREA]",
            offers=offering(*ALL_AREAS),
        ),
    ] = None
    key: Annotated[str | None, Param("A key, or a path such as `todos.0.done`.", positional=True, metavar="KEY")] = None
    value: Annotated[str | None, Param("What it is to hold.", positional=True, metavar="JSON|TEXT", free_text=True)] = (
        None
    )
    absent: Annotated[bool, Param("It must not hold that value or, with none given, not be set.")] = False
    at_least: Annotated[
        int | None,
        Param("It is this number or more, or has so many entries. The key may then have `*`.", metavar="N"),
    ] = None
    if_set: Annotated[bool, Param("It also holds if there is no such key.")] = False
    host: OfHostPage = False

    def __post_init__(self) -> None:
        super().__post_init__()
        words, fewest = _given(self.area, self.key, self.value), 1 if self.absent or self.at_least is not None else 2
        area, rest = (words[0], words[1:]) if len(words) > fewest and words[0] in ALL_AREAS else (None, words)
        if len(rest) < fewest:
            raise UsageError("bad-arguments", "Give a key and its value, such as `expect-storage local count 3`.")
        if rest[1:] and self.at_least is not None:
            raise UsageError("bad-arguments", "Give a value or --at-least, not both.")
        check_area(area, self.host)
        self._normalise(area=area, key=rest[0], value=" ".join(rest[1:]) if rest[1:] else None)
        if self.absent and isinstance(self.wanted, str) and re.match(r"[{\[]", self.value or ""):
            raise UsageError("bad-arguments", f"{self.value} is not JSON, so no stored list or object could equal it.")

    @property
    def wanted(self) -> Any:
        return None if self.value is None else _json_or_text(self.value)

    @property
    def is_absence(self) -> bool:
        return self.absent or self.if_set

    def found_in(self, storage: Mapping[str, Any]) -> list[Any]:
        key = self.key or ""
        if self.at_least is not None:
            in_areas = [part for area in storage.values() for part in parts_named(area, key)]
            return in_areas or ([] if self.area else parts_named(storage, key.removeprefix("storage.")))
        values = (_at(_opened_for(key, area, storage[area]), key) for area in ([self.area] if self.area else storage))
        if found := [value for value in values if value is not ABSENT]:
            return found
        # As our own reports spell it: storage.local.count.
        by_area = ABSENT if self.area else _at(dict(storage), key.removeprefix("storage."))
        return [] if by_area is ABSENT or "." not in key else [by_area]

    async def why_unmet(self, harness: "Harness", settings: Settings) -> str | None:
        found, hide = self.found_in(await stored_in(harness, self.area, self.host)), harness.passwords.hide
        if any(map(self._is_wanted, found)) != self.absent or (self.if_set and not found):
            return None
        held = " and ".join(quoted(hide(value)) for value in found) or "not set"
        sought = self._sought(harness)
        if len(found) == 1 and self.value is not None:
            sought, held = quoted_apart(hide(self.wanted), hide(found[0]))
        return f"Expected {self._name} {'not ' * self.absent}to be {sought}, but it is {held}."

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        try:
            return await super().perform(harness, settings)
        except Refusal as refusal:
            if refusal.code == "expectation-failed" and not (self.area or self.host or self.absent):
                for area, items in (await harness.engine.web_storage()).items():
                    if self.found_in({area: items}):
                        raise Refusal(refusal.code, f"{refusal.message} {area} has that key: name the area.") from None
            raise

    def when_met(self, harness: "Harness") -> str:
        return f"{self._name} is {'not ' * self.absent}{self._sought(harness)}{', or not set' * self.if_set}."

    def _is_wanted(self, found: Any) -> bool:
        if self.at_least is not None:
            return (amount := amount_of(found)) is not None and amount >= self.at_least
        if self.value is None or _same(found, self.wanted):
            return True
        # localStorage holds only text, which is often JSON.
        return (self.host or self.area == "localstorage") and _same(_json_or_text(found), self.wanted)

    def _sought(self, harness: "Harness") -> str:
        if self.at_least is not None:
            return f"at least {self.at_least} in value or in entries"
        return "set" if self.value is None else quoted(harness.passwords.hide(self.wanted))

    @property
    def _name(self) -> str:
        is_web = self.host or self.area in WEB_STORAGE_AREAS
        return ".".join(filter(None, [None if is_web else "storage", self.area, self.key]))


def has_words(shown: str, text: str) -> bool:
    """As whole words and numbers, so that 1 is not found in 10, 1.5 or -1."""
    shown, text = _plain(shown), _plain(text)
    before = rf"(?<!{_LETTER})" if re.match(_LETTER, text) else ""
    after = rf"(?!{_LETTER})" if re.match(_LETTER, text[-1]) else ""
    before += r"(?<!\d[.,])(?<!(?<!\w)[-\u2212])" if text[0].isdigit() else ""
    after += r"(?![.,]\d)" if text[-1].isdigit() else ""
    return re.search(before + re.escape(text) + after, shown) is not None


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_TYPOGRAPHIC).split())


async def _texts(page: Page, locator: Locator | None, *, every_match: bool) -> list[str]:
    if locator is None:
        return [await page.text()]
    if every_match and locator.selector and not locator.ref:
        return await page.shown_texts(locator.selector)
    return [await page.shown_text(locator)]


def _is_prose(target: str) -> bool:
    from lxml.html.defs import tags

    return target.isalpha() and target not in tags | _NEWER_TAGS


def _given(*words: str | None) -> list[str]:
    """The first argument may be left out, and a command line then moves the others up."""
    return [word for word in words if word is not None]


def _json_or_text(written: Any) -> Any:
    try:
        return json.loads(written)
    except (ValueError, TypeError, RecursionError):
        return written


def _opened_for(key: str, area: str, items: Mapping[str, Any]) -> Mapping[str, Any]:
    """localStorage holds only text, so a path leads into the JSON of that text."""
    is_a_path = area == "localstorage" and key not in items
    return {name: _json_or_text(text) for name, text in items.items()} if is_a_path else items


def _at(value: Any, path: str) -> Any:
    """A key may itself hold dots, so the whole is tried before its parts."""
    items = {str(index): item for index, item in enumerate(value)} if isinstance(value, list) else value
    if not isinstance(items, dict):
        return ABSENT
    if path in items:
        return items[path]
    inside = (_at(item, path.removeprefix(f"{key}.")) for key, item in items.items() if path.startswith(f"{key}."))
    return next((found for found in inside if found is not ABSENT), ABSENT)


def _same(found: Any, wanted: Any) -> bool:
    """In Python `True == 1`, and in JSON it is not."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        return found.keys() == wanted.keys() and all(_same(found[key], wanted[key]) for key in found)
    if isinstance(found, list) and isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(_same, found, wanted))
    return bool(found == wanted) and isinstance(found, bool) == isinstance(wanted, bool)
