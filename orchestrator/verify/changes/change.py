"""One thing that differs between the old and the new, and the result of a whole comparison."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from engines.selector_uses import Match, Traits
from orchestrator.browsers import Browser
from orchestrator.errors import Refusal
from orchestrator.verify.record.selector_reading import Origin
from orchestrator.verify.record.trace import Trace

Kind = Literal[
    "permission",
    "error",
    "selector",
    "step",
    "page",
    "page-edit",
    "control",
    "text",
    "storage",
    "request",
    "tab",
    "download",
    "notification",
    "badge",
    "clipboard",
    "picture",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""In the order of a report."""


@dataclass(frozen=True)
class Change:
    """`old` or `new` is empty where there is nothing. `…` stands for what varies from run to run."""

    kind: Kind
    where: str
    old: str
    new: str
    origin: Origin = field(default_factory=Origin)
    length: int = field(default=0, compare=False)
    """It first showed after this many steps."""
    copy: int = field(default=0, compare=False)
    """Tells apart those of one step that differ only in their numbers."""
    lost: Traits | None = field(default=None, compare=False)
    """For a selector: the element that it matched, if that was in the top document."""

    @property
    def subject(self) -> Hashable:
        """What has changed. Unlike the values, it does not depend on the steps that led there."""
        if self.kind == "storage":
            return self.kind, re.sub(r"\[\d+]", "[]", self.where)
        if self.kind in ("selector", "page-edit"):
            return self.kind, self.old
        return self.kind, self.where, *(re.sub(r"\d+", "0", value) for value in (self.old, self.new))

    @property
    def key(self) -> Hashable:
        return self.subject, self.origin, self.copy


Check = Callable[[Sequence[Trace], Sequence[Trace]], Iterable[Change]]
"""Given the old's runs of some steps and the new's, it gives each change once. It uses no browser, clock or disk."""


@dataclass(frozen=True)
class Shown:
    """A change, with the steps that show it on a new installation, and the old's and the new's picture after them."""

    change: Change
    steps: tuple[str, ...] | None = None
    """None for one that the manifest shows."""
    pictures: tuple[bytes | None, bytes | None] = (None, None)
    is_shortened: bool = True
    nearest: Match | None = None
    """For a selector: the element of the new page that is most like the one it matched."""


@dataclass(frozen=True)
class Compared:
    """In one browser. With `stopped_by`, there may be further changes, so finding none proves nothing."""

    browser: Browser
    shown: tuple[Shown, ...] = ()
    moves_made: int = 0
    moves_left: int = 0
    steps_left_out: int = 0
    """Those that only one of the two could do."""
    stopped_by: Refusal | None = None


@dataclass(frozen=True)
class Listed:
    """A change as a report lists it: once, though several browsers show it."""

    by_browser: Mapping[Browser, Shown]
    is_accepted: bool

    @property
    def best(self) -> Shown:
        return min(self.by_browser.values(), key=lambda one: len(one.steps or ()))

    @property
    def change(self) -> Change:
        return self.best.change


@dataclass(frozen=True)
class Comparison:
    """`old` and `new` are as the user wrote them."""

    subject: Literal["versions", "recordings"]
    old: str
    new: str
    runs: tuple[Compared, ...]
    is_accepted: Callable[[Change], bool] = lambda _: False

    @property
    def listed(self) -> list[Listed]:
        merged: dict[tuple[Change, int], dict[Browser, Shown]] = {}
        for run in self.runs:
            for one in run.shown:
                merged.setdefault((one.change, one.change.copy), {})[run.browser] = one
        rows = (Listed(by_browser, self.is_accepted(change)) for (change, _), by_browser in merged.items())
        return sorted(rows, key=lambda one: KINDS.index(one.change.kind))
