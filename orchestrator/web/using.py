"""Turns what the user does on a picture into an action with a lasting target, and does it in the browsers."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from engines import log
from engines.errors import EngineError
from engines.families import Family
from engines.file_dialog import held_file_dialogs
from engines.page import Locator, Wanted
from engines.page_controls import PageControl
from orchestrator.browsers import EngineChoice
from orchestrator.errors import Refusal
from orchestrator.harness.actions.action import Action, as_user
from orchestrator.harness.actions.expecting import ExpectText
from orchestrator.harness.actions.interacting import AnswerDialogs, Click, Press, Scroll, Type, Upload
from orchestrator.harness.actions.outcomes import Done, Outcome
from orchestrator.harness.harness import Harness
from orchestrator.harness.pages import Shown
from orchestrator.web.choices import PICKERS, Question, options_of
from orchestrator.web.paths import reach
from orchestrator.web.performing import Performed, Performer
from orchestrator.web.pictures import HOST_PAGE
from orchestrator.web.playing import Playing
from orchestrator.web.recording import Recording
from orchestrator.workspace.settings import Settings

_NOT_TYPED_INTO = ("button", "link", "select", "other", "checkbox", "radio", "file", "range", "color")
_OF_SEVERAL_LINES = ("textarea", "editable")
_EDITING_KEYS = ("Space", "Backspace", "Delete")
_PASSWORD = "PASSWORD"
_LONGEST_EXPECTED = 80
_LONGEST_INSERTED = 4000


class Where(BaseModel):
    """The picture that was used. With `both`, the other browser does the same."""

    engine: Family
    both: bool
    surface: str

    @property
    def engines(self) -> EngineChoice:
        return "both" if self.both else self.engine

    @property
    def is_host(self) -> bool:
        return self.surface == HOST_PAGE


@dataclass(frozen=True)
class Insert(Action[Done]):
    """Type at the caret of the focused field, which `target` names. It is recorded as what the field then holds."""

    target: str
    text: str
    host: bool
    is_password: bool

    async def perform(self, harness: Harness, settings: Settings) -> Done:
        shown, locator = await harness.locate(self.target, self.host)
        if self.is_password:
            harness.passwords.add(self.text)
        async with shown.expected_open() as page, as_user(harness):
            with log.typing(self.text):
                await page.press_keys(locator, self.text)
        return Done(f"Typed inside the {shown.label}.", {"page": shown.label})


class UploadInPreview(Upload):
    """`Upload` takes its file out of the package. One that the user only tries out stays in it."""

    def _path(self, harness: Harness) -> Path:
        if not (path := reach(harness.workspace, str(self.file))).is_file():
            raise Refusal("not-found", f"{self.file} is not a file.")
        return path


class Using:
    def __init__(self, performer: Performer, playing: Playing, recording: Recording) -> None:
        self._performer = performer
        self._playing = playing
        self._recording = recording

    async def click(
        self, where: Where, point: tuple[float, float], gesture: Literal["first", "second", "right"], accept: bool
    ) -> Performed | Question:
        async with self._turn():
            found = await self._element(where, point, "control")
            found = found if found and found.selector else None
            if found and gesture != "right" and (question := await self._question_of(where, found)):
                return question
            double = gesture == "second" and bool(found and "dblclick" in found.events)
            target, at = found.selector if found else "", await self._place_in(where, found, point)
            click = Click(target, where.is_host, accept, double, gesture == "right", at)
            async with held_file_dialogs(shown.page for shown in self._all_shown(where)) as asking:
                performed = await self._performer.perform(click, where.engines)
            # `preview-upload` does the click itself, so this one is not recorded.
            if asking and target:
                return Question("file", target)
            self._recorded(where, click, performed)
            question = await self._colour_question(where) if found and found.kind == "other" else None
            return question or performed

    async def choose(self, where: Where, target: str, value: str | None) -> Performed:
        action = Click(target, where.is_host) if value is None else Type(target, value, where.is_host)
        async with self._turn():
            return await self._do(where, action)

    async def upload(self, where: Where, target: str, file: str) -> Performed:
        async with self._turn():
            return await self._do(where, UploadInPreview(target, file, where.is_host))

    async def scroll(self, where: Where, point: tuple[float, float], pixels: int) -> Performed:
        async with self._turn():
            found = await self._element(where, point, "scroller")
            return await self._do(where, Scroll((found and found.selector) or None, pixels, where.is_host))

    async def press(self, where: Where, keys: list[str]) -> Performed:
        async with self._turn():
            action = Press(tuple(keys), where.is_host)
            is_typing = self._recording.is_on and all(len(key) == 1 or key in _EDITING_KEYS for key in keys)
            field = await self._focused_field(where) if is_typing else None
            if not field:
                return await self._do(where, action)
            performed = await self._performer.perform(action, where.engines)
            if not await self._record_content(where, field):
                self._recording.add(_line_of(action, where))
            return performed

    async def insert(self, where: Where, text: str) -> Performed:
        """What was pasted, or composed with an input method."""
        if len(text) > _LONGEST_INSERTED:
            raise Refusal("limit-exceeded", f"A picture takes {_LONGEST_INSERTED:,} pasted characters at most.")
        async with self._turn():
            if not (field := await self._focused_field(where)):
                raise Refusal("no-match", "No field has the focus: click one first.")
            # As keys, these would send the form or leave the field.
            text = text.replace("\t", " ")
            text = text if field.kind in _OF_SEVERAL_LINES else re.sub(r"\n+", " ", text.strip("\n"))
            if not text:
                return Performed()
            action = Insert(field.selector, text, where.is_host, field.kind == "password")
            performed = await self._performer.perform(action, where.engines)
            if self._recording.is_on and not await self._record_content(where, field):
                self._recording.add(_line_of(Type(field.selector, text, where.is_host), where))
            return performed

    async def expect(self, where: Where, point: tuple[float, float]) -> Performed:
        """It is recorded even if the other browser shows something else, since that is worth a test."""
        async with self._turn():
            found = await self._element(where, point, "text")
            locator = Locator(found.selector) if found and found.selector and not found.in_frame else None
            shown = await self._shown(where).page.shown_text(locator) if locator else found.label if found else ""
            if not found or found.kind == "password" or not (text := _first_words(shown)):
                raise Refusal("no-match", "There is no text at that place.")
            expected = ExpectText(found.selector or None, text, host=where.is_host)
            self._recording.add(_line_of(expected, where))
            return await self._performer.perform(replace(expected, timeout=0), where.engines)

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        async with self._performer.turn():
            await self._playing.catch_up()
            yield

    def _harness(self, where: Where) -> Harness:
        for browser, harness in self._performer.preview.harnesses.items():
            if browser.family == where.engine:
                return harness
        raise Refusal("surface-not-open", "That browser is not running.")

    def _shown(self, where: Where) -> Shown:
        shown = self._harness(where).shown(where.is_host)
        if (shown.name or HOST_PAGE) != where.surface:
            raise Refusal("surface-not-open", f"That picture was of the {where.surface}, which has closed.")
        return shown

    def _all_shown(self, where: Where) -> list[Shown]:
        used = self._performer.preview.harnesses.values() if where.both else [self._harness(where)]
        return [shown for one in used if (shown := one.host if where.is_host else one.surface)]

    async def _element(self, where: Where, point: tuple[float, float] | None, wanted: Wanted) -> PageControl | None:
        return await self._shown(where).page.element_at(point, wanted)

    async def _place_in(self, where: Where, found: PageControl | None, point: tuple[float, float]) -> str | None:
        """None for a control, where any place will do. The centre of anything else may be a button inside it."""
        x, y = point
        if not found:
            return f"{max(x, 0):.0f},{max(y, 0):.0f}"
        if found.kind != "other" or found.tag == "label":
            return None
        shown, locator = await self._harness(where).locate(found.selector, where.is_host)
        area, (left, top) = await shown.page.area_of(locator), (await shown.page.state()).scroll
        # As shares, since the other browser may give it another size.
        shares = (x + left - area.x) / area.width, (y + top - area.y) / area.height
        return ",".join(f"{round(100 * min(max(share, 0), 1), 1):g}%" for share in shares)

    async def _question_of(self, where: Where, control: PageControl) -> Question | None:
        if control.kind == "select":
            shown, locator = await self._harness(where).locate(control.selector, where.is_host)
            choices = options_of(await shown.page.tree(locator, 2), control.selector)
            return Question("select", control.selector, control.label, choices)
        if control.kind in ("file", *PICKERS):
            return Question(control.kind, control.selector, control.label, value=control.value, limits=control.limits)
        return None

    async def _colour_question(self, where: Where) -> Question | None:
        """A click on a colour input's label gives it the focus. Any click may have closed the page."""
        with suppress(EngineError, Refusal):
            if (focused := await self._element(where, None, "control")) and focused.kind == "color":
                return await self._question_of(where, focused)
        return None

    async def _focused_field(self, where: Where) -> PageControl | None:
        field = await self._element(where, None, "control")
        return field if field and field.selector and field.kind not in _NOT_TYPED_INTO else None

    async def _record_content(self, where: Where, field: PageControl) -> bool:
        """Typing is recorded as what the field then holds, and a password never is. False if the focus has left it."""
        now = await self._element(where, None, "control")
        if field.kind == "password":
            held = _PASSWORD
        elif not now or now.path != field.path:
            return False
        elif field.kind == "editable":
            shown, locator = await self._harness(where).locate(now.selector, where.is_host)
            held = await shown.page.text(locator)
        else:
            held = now.value
        self._recording.add(_line_of(Type(field.selector, held, where.is_host), where), field.path)
        return True

    async def _do(self, where: Where, action: Action[Outcome]) -> Performed:
        return self._recorded(where, action, await self._performer.perform(action, where.engines))

    def _recorded(self, where: Where, action: Action[Outcome], performed: Performed) -> Performed:
        if performed.dialog:
            self._recording.add(AnswerDialogs("dismiss").line)
        if performed.done:
            self._recording.add(_line_of(action, where))
        return performed


def _line_of(action: Action[Outcome], where: Where) -> str:
    only = "" if where.both else f" --engine {where.engine}"
    return action.line.replace(action.command, action.command + only, 1)


def _first_words(text: str) -> str:
    line = text.strip().partition("\n")[0]
    return line if len(line) <= _LONGEST_EXPECTED else line[:_LONGEST_EXPECTED].rpartition(" ")[0] or line
