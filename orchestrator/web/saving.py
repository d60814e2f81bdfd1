"""Save & rebuild: the page's edits reach the disk, between two checkpoints."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from orchestrator.errors import Refusal
from orchestrator.history.api import History
from orchestrator.web.documents import Document, save_document


class Edit(BaseModel):
    """`version` is that of the file as the edit found it."""

    path: str
    text: str
    version: str | None


@dataclass(frozen=True)
class Outcome:
    path: str
    saved: Document | None = None
    code: str | None = None
    message: str | None = None


@dataclass(frozen=True)
class Saved:
    outcomes: list[Outcome]
    notices: list[str]


def save(workspace: Path, edits: Sequence[Edit]) -> Saved:
    """A file that cannot be saved holds back no other, and neither does a history that cannot be written."""
    notices: list[str] = []

    def record(note: str) -> None:
        try:
            History(workspace, notices.append).record_edits(note)
        except Refusal as refusal:
            notices.append(f"No checkpoint was taken. {refusal.sentence}")

    # Someone else's edit, which this one may replace, might not have its checkpoint yet.
    record("")
    outcomes = [_write(workspace, edit) for edit in edits]
    record("in the Code tab")
    return Saved(outcomes, list(dict.fromkeys(notices)))


def _write(workspace: Path, edit: Edit) -> Outcome:
    try:
        return Outcome(edit.path, save_document(workspace, edit.path, edit.text, edit.version))
    except Refusal as refusal:
        return Outcome(edit.path, code=refusal.code, message=refusal.sentence)
