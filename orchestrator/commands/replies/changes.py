"""The JSON of comparisons, and of the recordings that `site compare` takes."""

from typing import NotRequired

from typing_extensions import TypedDict

from orchestrator.commands.replies.verdicts import Refusal
from orchestrator.notes import Verdict
from orchestrator.verify.changes.change import Kind


class Nearest(TypedDict):
    selector: str
    element: str


class Change(TypedDict):
    """Only a selector's has `matched` and `nearest`."""

    kind: Kind
    where: str
    old: str | None
    new: str | None
    file: str | None
    line: int | None
    steps: list[str]
    engines: list[str]
    accepted: bool
    matched: NotRequired[str | None]
    nearest: NotRequired[Nearest | None]


class ComparedRun(TypedDict):
    moves: int
    moves_left: int
    steps_left_out: int
    error: Refusal | None


class Compared(TypedDict):
    verdict: Verdict
    old: str
    new: str
    changes: list[Change]
    engines: dict[str, ComparedRun]


class Recorded(TypedDict):
    file: str
    bytes: int
    requests: int
    unanswered: int
    hosts: list[str]
    pages: list[str]
    replaced: list[str]
    replaced_only_in_place: list[str]
    email_addresses: int
