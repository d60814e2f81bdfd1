"""What actions return. `reports.outcomes` turns each into text and JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engines.events import Call, LogRow
from engines.page import PageState
from engines.snapshot import Row
from orchestrator.harness.pages import Shown
from orchestrator.json_values import ABSENT
from orchestrator.notes import Note
from orchestrator.text import hanging


class Outcome:
    @property
    def failure(self) -> str | None:
        """Why a scenario stops here, though the action itself was done."""
        return None

    @property
    def reading(self) -> Any:
        """What it read from the extension, to be compared between browsers."""
        return ABSENT


@dataclass(frozen=True)
class Done(Outcome):
    """An action that reads nothing. `facts` is its JSON. `simulated` says why it could not take the real path."""

    sentence: str
    facts: Mapping[str, Any] = field(default_factory=dict)
    simulated: str | None = None


@dataclass(frozen=True)
class PageText(Outcome):
    shown: Shown
    text: str

    @property
    def reading(self) -> str:
        return self.text


@dataclass(frozen=True)
class Value(Outcome):
    """`shown` is None for the background and for content scripts."""

    value: Any
    shown: Shown | None

    @property
    def reading(self) -> Any:
        return self.value


@dataclass(frozen=True)
class Snapshot(Outcome):
    shown: Shown
    state: PageState
    rows: Sequence[Row]
    uids: Sequence[str]
    limit: int


@dataclass(frozen=True)
class SavedImage(Outcome):
    """`name` is as the user would write it."""

    shown: Shown
    name: Path
    path: Path


@dataclass(frozen=True)
class ErrorList(Outcome):
    errors: Sequence[Note]
    warnings: Sequence[Note]
    ignored: int
    refusal: str | None
    surface: str
    reload: str

    @property
    def failure(self) -> str | None:
        lines = [hanging("Refused: ", self.refusal)] if self.refusal else []
        if self.errors:
            lines += [f"Errors ({len(self.errors)}):", *(hanging("  ", error.text) for error in self.errors)]
        return "\n".join(lines) or None


@dataclass(frozen=True)
class LogList(Outcome):
    background: str
    rows: Sequence[LogRow]
    total: int


@dataclass(frozen=True)
class CallList(Outcome):
    """`latest` is the end of `matching`. `began` is when the build was loaded."""

    latest: Sequence[Call]
    matching: Sequence[Call]
    began: float
    any_at_all: bool


@dataclass(frozen=True)
class CallCounts(Outcome):
    counts: Mapping[str, int]


@dataclass(frozen=True)
class StoredValues(Outcome):
    """`key` is the only one that was asked for, if any. `on_host_page` are that page's areas which hold data."""

    areas: Mapping[str, Mapping[str, Any]]
    key: str | None
    on_host_page: tuple[str, ...] = ()
