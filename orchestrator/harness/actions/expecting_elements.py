"""Waiting for the state of a page's elements: their number and style, what a field holds, whether a box is on."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated

from engines.errors import NoMatch
from engines.page import ElementState
from orchestrator.errors import Refusal, UsageError
from orchestrator.harness.actions.action import WHAT_A_TARGET_IS, Host, Target
from orchestrator.harness.actions.expecting import Expectation
from orchestrator.json_values import quoted, quoted_apart
from orchestrator.parameters import Param
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness


@dataclass(frozen=True)
class _OfElements(Expectation):
    host: Host = field(default=False, kw_only=True)

    @property
    def is_absence(self) -> bool:
        """A page shows its defaults until its settings have loaded."""
        return True


@dataclass(frozen=True)
class ExpectCount(_OfElements):
    """Wait until a number of elements that match are on show, and the extension is quiet."""

    command = "expect-count"

    target: Annotated[str, Param('A CSS selector, or role=button[name="Add one"].', positional=True, metavar="TARGET")]
    count: Annotated[int, Param("How many.", positional=True, metavar="N")]
    frames: Annotated[bool, Param("Seek a selector also in the extension's pages that a web page shows in frames.")] = (
        field(default=False, kw_only=True)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.count < 0:
            raise UsageError("bad-arguments", f"The count must be 0 or more, not {self.count}.")
        if self.target.startswith("text="):
            raise UsageError("bad-arguments", "A text cannot be counted. Give a CSS selector, or a role and its name.")

    async def why_unmet(self, harness: "Harness", settings: Settings) -> str | None:
        from orchestrator.harness.targets import count_of

        shown = harness.shown(self.host)
        async with shown.expected_open() as page:
            found = await count_of(page, self.target)
            for frame in await page.extension_frames() if self.frames and not self.target.startswith("role=") else ():
                found += await frame.count_shown(self.target)
        sentence = f"Expected {self.count} of {self.target}, but the {shown.label} shows {found}."
        return None if found == self.count else sentence

    def when_met(self, harness: "Harness") -> str:
        return f"Found {self.count} of {self.target}."


@dataclass(frozen=True)
class _OfOneElement(_OfElements):
    @abstractmethod
    def mismatch(self, state: ElementState, hide: Callable[[str], str]) -> tuple[str, str] | None:
        """What is sought, and what the element is or holds instead."""

    async def why_unmet(self, harness: "Harness", settings: Settings) -> str | None:
        target: str = vars(self)["target"]
        try:
            shown, locator = await harness.locate(target, self.host, suggest=False)
            async with shown.expected_open() as page:
                state = await page.state_of(locator)
        except NoMatch:
            return f"Expected {target}, but the {harness.shown(self.host).label} has no such element."
        if state.is_password:
            harness.passwords.add(state.values[0])
            harness.passwords.add(getattr(self, "text", ""))
        found = self.mismatch(state, harness.passwords.hide)
        return found and str(harness.passwords.hide(f"Expected {target} to {found[0]}, but it {found[1]}."))

    def when_met(self, harness: "Harness") -> str:
        return "It is as expected."


@dataclass(frozen=True)
class ExpectValue(_OfOneElement):
    """Wait until a field holds a text, or a drop-down's choice has that value or label, and the extension is quiet."""

    command = "expect-value"

    target: Annotated[str, Param(WHAT_A_TARGET_IS, positional=True, metavar="TARGET")]
    text: Annotated[str, Param("All of it. '' is none.", positional=True, metavar="TEXT", free_text=True, secret=True)]

    def mismatch(self, state: ElementState, hide: Callable[[str], str]) -> tuple[str, str] | None:
        if not state.values:
            raise Refusal("not-interactable", f"{self.target} is no field or drop-down. Use `expect-text`.")
        wanted, held = quoted_apart(hide(self.text), hide(state.values[0]))
        return None if self.text in state.values else (f"hold {wanted}", f"holds {held}")


@dataclass(frozen=True)
class ExpectChecked(_OfOneElement):
    """Wait until a box, a radio button or a switch is on, and the extension is quiet."""

    command = "expect-checked"

    target: Target
    absent: Annotated[bool, Param("It must be off.")] = False

    def mismatch(self, state: ElementState, hide: Callable[[str], str]) -> tuple[str, str] | None:
        if state.is_checked is None:
            raise Refusal("not-interactable", f"{self.target} is no box, radio button or switch.")
        if state.is_checked != self.absent:
            return None
        return ("be off", "is on") if self.absent else ("be on", "is off")


@dataclass(frozen=True)
class ExpectStyle(Expectation):
    """Wait until an element's computed style has a value, and the extension is quiet."""

    command = "expect-style"

    target: Annotated[str, Param(WHAT_A_TARGET_IS, positional=True, metavar="TARGET")]
    name: Annotated[str, Param("As in CSS, such as font-size.", positional=True, metavar="PROPERTY")]
    value: Annotated[
        str, Param("As computed, such as 16px or rgb(0, 0, 0).", positional=True, metavar="VALUE", free_text=True)
    ]
    host: Host = False

    @property
    def is_absence(self) -> bool:
        """A page has its own styles until the extension has added some."""
        return True

    async def why_unmet(self, harness: "Harness", settings: Settings) -> str | None:
        try:
            shown, locator = await harness.locate(self.target, self.host, suggest=False)
            async with shown.expected_open() as page:
                found = await page.style_of(locator, self.name)
        except NoMatch:
            return f"Expected {self.target}, but the {harness.shown(self.host).label} has no such element."
        if not found and not self.name.startswith("--"):
            raise Refusal("no-match", f"The browser computes no property {self.name}.")
        sentence = f"Expected the {self.name} of {self.target} to be {quoted(self.value)}, but it is {quoted(found)}."
        return None if found.replace(" ", "") == self.value.replace(" ", "") else sentence

    def when_met(self, harness: "Harness") -> str:
        return f"The {self.name} of {self.target} is {quoted(self.value)}."
