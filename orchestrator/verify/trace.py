"""What a browser shows after each step, and what the step has changed, for the report."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from engines.errors import EngineError, SurfaceNotOpen
from orchestrator.errors import Refusal
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.expecting import Expectation
from orchestrator.harness.actions.interacting import Type
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.harness import Harness
from orchestrator.json_values import ABSENT, quoted
from orchestrator.verify.explore.effects import Effects
from orchestrator.verify.result import Change, Observed, StepSeen
from orchestrator.workspace.settings import Settings

_MOST_PICTURES, _MOST_CHANGES = 60, 12
_LISTS = {"tabs": "tab", "requests": "request", "downloads": "download", "notifications": "notification"}


class Tracer:
    """A page that has closed or hung leaves a step with no picture. It never fails the run."""

    def __init__(self, harness: Harness, settings: Settings) -> None:
        self.steps: list[StepSeen] = []
        self._harness = harness
        self._settings = settings
        self._effects = Effects(harness)
        self._before: Observed = {}
        self._errors = set(harness.known_problems(settings).errors)

    async def begin(self) -> None:
        with suppress(EngineError, Refusal):
            self._before = await self._read()

    async def after(self, action: Action[Outcome], failure: str | None = None, number: int | None = None) -> None:
        harness, hide = self._harness, self._harness.passwords.hide
        changes: list[Change] = []
        picture = None
        with suppress(EngineError, Refusal):
            now = await self._read()
            changes, self._before = list(_changes(self._before, now)), now
            if failure or len(self.steps) < _MOST_PICTURES:
                # A picture brings its page to the front, which an expectation must not do.
                on_host = getattr(action, "host", False) and (bool(failure) or not isinstance(action, Expectation))
                picture = await harness.shown(on_host).page.screenshot(None, False)
        errors = [one for one in harness.known_problems(self._settings).errors if one not in self._errors]
        self._errors.update(errors)
        changes = [*(Change("error", "", one.text.partition("\n")[0]) for one in errors), *changes]
        hidden = (replace(one, before=hide(one.before), after=hide(one.after)) for one in changes[:_MOST_CHANGES])
        self.steps.append(StepSeen(written(harness, action, bool(failure)), number, failure, picture, tuple(hidden)))

    async def _read(self) -> Observed:
        view = None
        with suppress(SurfaceNotOpen):
            view = await self._harness.shown().page.view()
        return await self._effects.read(view, [tab.url for tab in await self._harness.engine.controls.tabs()])


def written(harness: Harness, action: Action[Outcome], has_failed: bool) -> str:
    """A line that failed has not shown whether its field was a password's."""
    if has_failed and isinstance(action, Type):
        return replace(action, text="…").line
    return str(harness.passwords.hide(action.line))


def _changes(before: Observed, now: Observed) -> Iterator[Change]:
    for area, values in now["storage"].items():
        yield from _stored(f"storage.{area}", before.get("storage", {}).get(area, {}), values)
    for name, page in now["surfaces"].items():
        if earlier := before.get("surfaces", {}).get(name):
            yield from _rows("text", earlier["text"], page["text"])
    for name in ("badge", "clipboard"):
        if before.get(name, "") != now[name]:
            yield Change(name, before.get(name, "")[:200], now[name][:200])
    for name, noun in _LISTS.items():
        yield from _rows(noun, before.get(name, ""), now[name])


def _stored(where: str, before: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[Change]:
    for key in sorted(before.keys() | now.keys()):
        was, is_now = before.get(key, ABSENT), now.get(key, ABSENT)
        if isinstance(was, dict) and isinstance(is_now, dict):
            yield from _stored(f"{where}.{key}", was, is_now)
        elif was != is_now:
            yield Change(f"{where}.{key}", *("" if one is ABSENT else quoted(one) for one in (was, is_now)))


def _rows(what: str, before: str, now: str) -> Iterator[Change]:
    was, is_now = (dict.fromkeys(text.split("\n")) for text in (before, now))
    gone, new = ("\n".join(row for row in own if row not in other) for own, other in ((was, is_now), (is_now, was)))
    if gone or new:
        yield Change(what, gone[:500], new[:500])
