"""The JSON of starters, checkpoints, the allowance and this computer's programs."""

from typing import NotRequired

from typing_extensions import TypedDict

from orchestrator.history.records import BranchKind, Kind, Status


class Starter(TypedDict):
    slug: str
    name: str
    summary: str
    shows: str


class Starters(TypedDict):
    templates: list[Starter]


class Started(TypedDict):
    template: Starter
    files: list[str]


class Checkpoint(TypedDict):
    id: str
    time: str
    message: str
    kind: Kind
    author: str
    turn: int | None
    prompt: str | None
    changed: list[str]
    first_of_turn: bool


class Checkpoints(TypedDict):
    checkpoints: list[Checkpoint]


class Restored(TypedDict):
    checkpoint: str
    saved: str | None
    written: list[str]
    removed: list[str]
    spared: list[str]


class Branch(TypedDict):
    id: str
    kind: BranchKind
    time: str
    turns: int
    prompt: str | None


class Branches(TypedDict):
    branches: list[Branch]


class Changes(TypedDict):
    paths: list[str]
    text: str


class Mark(TypedDict):
    path: str
    status: Status
    diff: str
    version: str


class Marks(TypedDict):
    marks: list[Mark]


class Period(TypedDict):
    calls: int
    input_tokens: int
    generated_tokens: int
    call_limit: int
    token_limit: NotRequired[int]
    resets: str


class Usage(TypedDict):
    model: str | None
    day: Period
    month: Period
    turn_call_limit: int
    locked: str | None


class Program(TypedDict):
    name: str
    path: str | None
    version: str | None
    problem: str | None
    remedy: str | None


class Examined(TypedDict):
    ok: bool
    tools: dict[str, Program]
