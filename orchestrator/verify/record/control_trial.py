"""Clicking a control to see whether anything comes of it."""

import re
import time
from dataclasses import dataclass

from engines.base import is_own_address
from engines.errors import NoMatch, NotInteractable, SurfaceNotOpen
from engines.events import Place
from engines.page_controls import PageControl
from manifest_adapters.code import Code
from manifest_adapters.records import Files
from orchestrator.errors import Refusal
from orchestrator.harness.actions.expecting_reaction import click_has_effect
from orchestrator.harness.doubts import CLOCK_SLACK
from orchestrator.harness.harness import Harness
from orchestrator.harness.settle import Settler
from orchestrator.verify.record.own_actions import OwnAction
from orchestrator.workspace.settings import Settings

_SENT = re.compile(r"""sendMessage\(\s*(?:[\w$.\[\]]+\s*,\s*)?(\{[^{}]*|["'][^"']*["']\s*\))""")
_NAME = re.compile(
    r"""(?:^|\b(?:type|action|cmd|command|kind|message|msg|method|op)["']?\s*:\s*)["']([\w:./ -]+)["']\s*(?:[,)]|$)"""
)
# A browser places a call at its start, or at the method's name.
_AROUND_A_CALL = 40, 400


@dataclass(frozen=True)
class UnknownMessage:
    name: str
    file: str
    line: int | None


@dataclass(frozen=True)
class Reaction:
    has_effect: bool
    has_listener: bool = True
    unknown_message: UnknownMessage | None = None
    """One that the click sent, and whose name no script that could hear it holds."""


@dataclass(frozen=True)
class TryControl(OwnAction):
    """Returns a `Reaction`. `alike` are the labels of the page's other buttons that have no listener."""

    page: str
    target: str
    label: str
    alike: tuple[str, ...] = ()

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> Reaction:
        try:
            control = await self._control(harness)
            began = time.time() - CLOCK_SLACK
            if await click_has_effect(harness, settings, self.target):
                return Reaction(has_effect=True)
        except (NoMatch, NotInteractable, SurfaceNotOpen) as error:
            raise Refusal(error.code, str(error)) from error
        sent = [one for one in harness.engine.journal.calls if one.time >= began and one.name.endswith(".sendMessage")]
        name = unknown_name(harness.build.files, at := sent[0].place) if len(sent) == 1 else None
        if not (name and at.file):
            return Reaction(False, control.is_wired)
        file, line, _ = harness.build.source_place(at.file, at.line, at.column)
        return Reaction(False, control.is_wired, UnknownMessage(name, file, line))

    async def _control(self, harness: Harness) -> PageControl:
        page = harness.shown().page
        url = (await page.state()).url
        control = next((one for one in await page.controls() if one.selector == self.target), None)
        # A real site's own scripts may have added the button.
        if control is None or not (is_own_address(url) or harness.site.shows_fixture(url)):
            raise NoMatch(f"The extension shows no {self.target}.")
        return control


def unknown_name(files: Files, call: Place) -> str | None:
    """The name that is written out in that call of `sendMessage`, if no listener can know it."""
    if not (call.file and call.line and call.file in files):
        return None
    own = files[call.file].decode(errors="replace")
    start = max((call.column or 0) - _AROUND_A_CALL[0], 0)
    from_the_call = own.split("\n", call.line - 1)[-1][start : start + _AROUND_A_CALL[1]]
    sent = _SENT.search(from_the_call)
    if not sent or from_the_call.index("sendMessage") != sent.start():
        return None
    names = _NAME.findall(sent[1].strip())
    others = [files[path].decode(errors="replace") for path in Code.of(files).paths if path != call.file]
    # Elsewhere in a script that only sends, the same word is the button's id.
    listening = [*others, own.replace(sent[0], "")] if re.search(r"onMessage|\bexport\b", own) else others
    return None if not names or any(_is_known(name, listening) for name in names) else str(names[0])


def _is_known(name: str, scripts: list[str]) -> bool:
    """A listener may part "tabs:close" in two, or call `onClose` for "close"."""

    def is_written(word: str) -> bool:
        whole = rf"(?<![\w-]){re.escape(word)}(?![\w-])|\b(on|handle|do)_?(?i:{re.escape(word)})\b"
        return any(re.search(whole, script) for script in scripts)

    return is_written(name) or all(map(is_written, re.split("[:./ ]", name)))
