"""Waiting for the live extension to show or store something."""

import asyncio
import json
import re
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from engines.base import STORAGE_AREAS
from engines.errors import NoMatch
from engines.page import Locator, Page
from orchestrator.commands.registry import Context, Reply
from orchestrator.errors import Refusal, UsageError
from orchestrator.preview.acting import aimed_at, in_each, still_open
from orchestrator.preview.live_lane import LiveLane
from orchestrator.verify.compare.confirm import quoted
from orchestrator.verify.compare.values import ABSENT
from orchestrator.workspace.settings import Settings

_POLL_SECONDS = 0.03
_LONGEST_WAIT = 600
_NEWER_TAGS = {"dialog", "main", "picture", "search", "slot", "template"}
# Scripts from U+0E00 on, such as Thai and Chinese, put no space between words.
_LETTER = r"(?=\w)[\x00-\u0dff\u1e00-\u1fff]"


@dataclass(frozen=True)
class Text:
    target: str | None
    text: str
    exact: bool = False
    absent: bool = False

    @classmethod
    def of(cls, given: Sequence[str | None], exact: bool, absent: bool) -> "Text":
        words = _without_gaps(given)
        target, text = (words[0], " ".join(words[1:])) if len(words) > 1 else (None, "".join(words))
        if not text.strip() and not exact:
            raise UsageError("bad-arguments", "Every page holds an empty text: give some, or add --exact.")
        if absent and target and _is_prose(target):
            raise UsageError("bad-arguments", f"{target!r} names no element: put the whole text in quotes.")
        return cls(target, " ".join(text.split()), exact, absent)

    def is_in(self, shown: str) -> bool:
        """As whole words and numbers, so that 1 is not found in 10, 1.5 or -1."""
        shown = " ".join(shown.split())
        if self.exact:
            return shown == self.text
        before = rf"(?<!{_LETTER})" if re.match(_LETTER, self.text) else ""
        after = rf"(?!{_LETTER})" if re.match(_LETTER, self.text[-1]) else ""
        before += r"(?<!\d[.,])(?<!(?<!\w)[-\u2212])" if self.text[0].isdigit() else ""
        after += r"(?![.,]\d)" if self.text[-1].isdigit() else ""
        return re.search(before + re.escape(self.text) + after, shown) is not None


@dataclass(frozen=True)
class Stored:
    area: str | None
    key: str
    value: Any

    @classmethod
    def of(cls, given: Sequence[str | None]) -> "Stored":
        words = _without_gaps(given)
        area, rest = (words[0], words[1:]) if len(words) > 2 and words[0] in STORAGE_AREAS else (None, words)
        if len(rest) < 2:
            raise UsageError("bad-arguments", "Give a key and its value, such as `expect-storage local count 3`.")
        written = " ".join(rest[1:])
        try:
            return cls(area, rest[0], json.loads(written))
        except (ValueError, RecursionError):
            return cls(area, rest[0], written)

    def found_in(self, storage: Mapping[str, Any]) -> list[Any]:
        values = (_at(storage[area], self.key) for area in STORAGE_AREAS if self.area in (None, area))
        if found := [value for value in values if value is not ABSENT]:
            return found
        # As our own reports spell it: storage.local.count.
        by_area = ABSENT if self.area else _at(dict(storage), self.key.removeprefix("storage."))
        return [] if by_area is ABSENT or "." not in self.key else [by_area]


async def text(context: Context, settings: Settings, host: bool, wanted: Text, timeout: float) -> Reply:
    hide = context.preview.secrets.hide
    sought = f"{'no ' * wanted.absent}{'exactly ' * wanted.exact}{quoted(hide(wanted.text))}"

    async def fault(live: LiveLane) -> str | None:
        shown, locator = aimed_at(context, live, host, wanted.target) if wanted.target else (live.shown(host), None)
        place = f"{wanted.target} inside the {shown.label}" if wanted.target else f"the {shown.label}"
        try:
            async with still_open(shown):
                texts = await _texts(shown.page, locator, every_match=wanted.absent)
        except NoMatch:
            # Even with --absent: under a mistyped target, the expectation could never fail.
            return f"Expected {sought}, but there is no {place}.{_hint_for_no_match(wanted)}"
        wrong = [found for found in texts if wanted.is_in(found) == wanted.absent]
        return f"Expected {sought}, but {place} shows {quoted(hide(wrong[0]))}." if wrong else None

    return await _until_true(context, settings, fault, timeout, f"Found {sought}.")


async def storage(context: Context, settings: Settings, wanted: Stored, timeout: float) -> Reply:
    name = ".".join(filter(None, ["storage", wanted.area, wanted.key]))
    hide = context.preview.secrets.hide

    async def fault(live: LiveLane) -> str | None:
        live.require_running()
        found = wanted.found_in(await live.lane.engine.storage())
        if any(_same(value, wanted.value) for value in found):
            return None
        held = " and ".join(quoted(hide(value)) for value in found) or "not set"
        return f"Expected {name} to be {quoted(hide(wanted.value))}, but it is {held}."

    return await _until_true(context, settings, fault, timeout, f"{name} is {quoted(hide(wanted.value))}.")


async def _until_true(
    context: Context,
    settings: Settings,
    fault: Callable[[LiveLane], Awaitable[str | None]],
    timeout: float,
    success: str,
) -> Reply:
    if not 0 <= timeout <= _LONGEST_WAIT:
        raise UsageError("bad-arguments", f"--timeout must be from 0 to {_LONGEST_WAIT} seconds, not {timeout:g}.")

    async def act(live: LiveLane) -> Reply:
        end = time.monotonic() + timeout
        while sentence := await fault(live):
            if time.monotonic() >= end:
                raise Refusal("expectation-failed", sentence)
            await asyncio.sleep(_POLL_SECONDS)
        return Reply(success, {"met": True})

    return await in_each(context, settings, act)


async def _texts(page: Page, locator: Locator | None, *, every_match: bool) -> list[str]:
    if locator is None:
        return [await page.text()]
    if every_match and locator.selector:
        return await page.shown_texts(locator.selector)
    return [await page.shown_text(locator)]


def _hint_for_no_match(wanted: Text) -> str:
    if wanted.absent:
        return " To say that a text is nowhere, give it alone, in quotes."
    return " If that is part of the text, put the whole text in quotes." * str(wanted.target).isalpha()


def _is_prose(target: str) -> bool:
    from lxml.html.defs import tags

    return target.isalpha() and target not in tags | _NEWER_TAGS


def _without_gaps(given: Sequence[str | None]) -> list[str]:
    """The first argument may be left out, and a command line then moves the others up."""
    return [word for word in given if word is not None]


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
