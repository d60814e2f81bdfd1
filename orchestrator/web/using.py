"""Turns what the user does on a picture into an action with a lasting target, and does it in the browsers."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel

from engines.errors import EngineError
from engines.families import Family
from engines.page import Locator, Wanted
from engines.page_controls import WHOLE_PAGE, PageControl
from orchestrator.commands.registry import CommandContext
from orchestrator.commands.scenario_file import parse_line
from orchestrator.errors import Refusal, as_refusal
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.expecting import ExpectText
from orchestrator.harness.actions.interacting import AnswerDialogs, Click, Press, Scroll, Type
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import Open
from orchestrator.harness.pages import Shown
from orchestrator.web.pictures import HOST_PAGE
from orchestrator.web.recording import Recording
from orchestrator.workspace.settings import Settings

Answer = Mapping[str, Any]

_NOT_TYPED_INTO = ("button", "link", "select", "other", "checkbox", "radio", "file", "range", "color")
_EDITING_KEYS = ("Space", "Backspace", "Delete")
_PASSWORD = "PASSWORD"
_LONGEST_EXPECTED = 80


class Where(BaseModel):
    """The picture that was used. With `both`, the other browser does the same."""

    engine: Family
    both: bool
    surface: str


class Using:
    """Each method answers with `failures`: a sentence for each browser in which it could not be done."""

    def __init__(self, context: Callable[[], CommandContext], recording: Recording) -> None:
        self._context = context
        self._recording = recording

    async def click(
        self, where: Where, point: tuple[float, float], gesture: Literal["first", "second", "right"], accept: bool
    ) -> Answer:
        """A drop-down's list is no part of the page, so its `choices` are answered, for the user to pick from."""
        async with self._turn():
            found = await self._element(where, point, "control")
            if found and found.kind == "select":
                return {"target": found.selector, "choices": found.choices}
            double = gesture == "second" and bool(found and "dblclick" in found.events)
            target = (found and found.selector) or WHOLE_PAGE
            return await self._do(where, Click(target, _is_host(where), accept, double, gesture == "right"))

    async def choose(self, where: Where, target: str, choice: str) -> Answer:
        async with self._turn():
            return await self._do(where, Type(target, choice, _is_host(where)))

    async def scroll(self, where: Where, point: tuple[float, float], pixels: int) -> Answer:
        async with self._turn():
            found = await self._element(where, point, "scroller")
            return await self._do(where, Scroll((found and found.selector) or None, pixels, _is_host(where)))

    async def press(self, where: Where, keys: list[str]) -> Answer:
        """Typing into a field is recorded as what the field then holds, and a password never is."""
        async with self._turn():
            action = Press(tuple(keys), _is_host(where))
            is_typing = self._recording.is_on and all(len(key) == 1 or key in _EDITING_KEYS for key in keys)
            field = await self._element(where, None, "control") if is_typing else None
            if not field or field.kind in _NOT_TYPED_INTO or not field.selector:
                return await self._do(where, action)
            answer = await self._run(action, self._settings(where))
            now = await self._element(where, None, "control")
            held = _PASSWORD if field.kind == "password" else now.value if now and now.path == field.path else None
            typed = action if held is None else Type(field.selector, held, _is_host(where))
            self._recording.add(_line_of(typed, where), None if held is None else field.path)
            return answer

    async def expect(self, where: Where, point: tuple[float, float]) -> Answer:
        """It is recorded even if the other browser shows something else, since that is worth a test."""
        async with self._turn():
            found = await self._element(where, point, "text")
            locator = Locator(found.selector) if found and found.selector and not found.in_frame else None
            shown = await self._shown(where).page.shown_text(locator) if locator else found.label if found else ""
            if not found or found.kind == "password" or not (text := _first_words(shown)):
                raise Refusal("no-match", "There is no text at that place.")
            expected = ExpectText(found.selector or None, text, host=_is_host(where))
            self._recording.add(_line_of(expected, where))
            return await self._run(replace(expected, timeout=0), self._settings(where))

    async def step(self, line: str) -> Answer:
        """A line of a finding's."""
        parsed = parse_line(line, 1, self._context())
        async with self._turn():
            return await self._run(parsed.action, self._context().settings(engine=parsed.engine))

    async def reset(self, surface: str | None) -> Answer:
        """With nothing stored, and then this surface open. A recording starts anew too."""
        async with self._turn():
            context, settings = self._context(), self._settings(None)
            outcomes = await context.preview.each(settings, context.env, lambda one: one.start_over(settings))
            if refusals := [one.sentence for one in outcomes.values() if one]:
                return {"failures": refusals}
            if self._recording.is_on:
                self._recording.start()
            return await self._do(None, Open(surface)) if surface and surface != HOST_PAGE else {"failures": []}

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        preview = self._context().preview
        async with preview.turn(attended=False):
            preview.commands_run += 1
            try:
                yield
            except EngineError as error:
                raise as_refusal(error) from error

    def _shown(self, where: Where) -> Shown:
        for browser, harness in self._context().preview.harnesses.items():
            if browser.family == where.engine:
                shown = harness.shown(_is_host(where))
                if (shown.name or HOST_PAGE) != where.surface:
                    raise Refusal("surface-not-open", f"That picture was of the {where.surface}, which has closed.")
                return shown
        raise Refusal("surface-not-open", "That browser is not running.")

    async def _element(self, where: Where, point: tuple[float, float] | None, wanted: Wanted) -> PageControl | None:
        return await self._shown(where).page.element_at(point, wanted)

    def _settings(self, where: Where | None) -> Settings:
        context = self._context()
        engine = where.engine if where and not where.both else None
        return context.settings(engine=engine, adapt=context.preview.settings.adapt)

    async def _do(self, where: Where | None, action: Action[Outcome]) -> Answer:
        answer = await self._run(action, self._settings(where))
        if answer["dialog"]:
            self._recording.add(AnswerDialogs("dismiss").line)
        if answer["done"]:
            self._recording.add(_line_of(action, where))
        return answer

    async def _run(self, action: Action[Outcome], settings: Settings) -> Answer:
        context = self._context()
        outcomes = await context.preview.do(action, settings, context.env)
        dialogs = {
            key: one for key, one in outcomes.items() if isinstance(one, Refusal) and one.code == "dialog-opened"
        }
        failures = [
            f"{browser.title}: {sentence}"
            for browser, one in outcomes.items()
            if browser not in dialogs and (sentence := one.sentence if isinstance(one, Refusal) else one.failure)
        ]
        dialog = next((one.message.partition(". With ")[0] for one in dialogs.values()), None)
        return {"failures": failures, "dialog": dialog, "done": len(failures) < len(outcomes)}


def _is_host(where: Where) -> bool:
    return where.surface == HOST_PAGE


def _line_of(action: Action[Outcome], where: Where | None) -> str:
    only = f" --engine {where.engine}" if where and not where.both else ""
    return action.line.replace(action.command, action.command + only, 1)


def _first_words(text: str) -> str:
    line = text.strip().partition("\n")[0]
    return line if len(line) <= _LONGEST_EXPECTED else line[:_LONGEST_EXPECTED].rpartition(" ")[0] or line
