"""What the history answers with. A path is relative to the workspace, with forward slashes."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

Kind = Literal["manual", "edit", "turn", "write", "leaving"]
"""Asked for by name; edits that were found; the start of a turn; the agent's write; what a restore or the like left."""

Status = Literal["added", "changed", "deleted"]
TurnState = Literal["running", "done", "interrupted"]
BranchKind = Literal["rewound", "conversation"]


@dataclass(frozen=True)
class Checkpoint:
    """`author` is the caller that caused it. `changed` is against the checkpoint before it.

    `turn` and `prompt` are those of the turn that was running when it was taken.
    """

    id: int
    time: datetime
    message: str
    kind: Kind
    author: str
    turn: int | None
    prompt: str | None
    changed: tuple[str, ...]

    @property
    def first_of_turn(self) -> bool:
        return self.kind == "turn"


@dataclass(frozen=True)
class Turn:
    """`number` is unique in the workspace. `checkpoint` holds the files from just before the turn.

    `messages` is the text that was last saved, and empty if none was.
    """

    number: int
    checkpoint: int
    prompt: str
    messages: str
    answer: str
    state: TurnState


@dataclass(frozen=True)
class Conversation:
    """`summary` stands for the turns whose numbers are `compacted`; `turns` are the rest, oldest first."""

    summary: str | None
    turns: tuple[Turn, ...]
    compacted: tuple[int, ...]


@dataclass(frozen=True)
class Branch:
    """A line of work that was left. `id` is also the checkpoint that holds its files; `prompt` is its last."""

    id: int
    kind: BranchKind
    time: datetime
    turns: int
    prompt: str | None


@dataclass(frozen=True)
class Moved:
    """What a restore, rewind or resume did. `saved` is the checkpoint of the files as they were before it.

    `spared` are the paths that it should have changed and did not.
    """

    checkpoint: int
    saved: int | None
    written: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    spared: tuple[str, ...] = ()
    branch: Branch | None = None
    dropped: Branch | None = None


@dataclass(frozen=True)
class Changes:
    """`text` is the whole of CHANGES.md. With no `paths`, it is the sentence that says so."""

    text: str
    paths: tuple[str, ...]


@dataclass(frozen=True)
class Mark:
    """A file that the agent wrote or deleted. `diff` is from the version that the author last saw."""

    path: str
    status: Status
    diff: str
    version: str = field(default="", compare=False)
    """It differs after each further write."""
