"""How far the last upload to each add-on or item got, so that a second run goes on from there."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from orchestrator.errors import Refusal
from orchestrator.workspace.kept.copies import PUBLISH, PUBLISH_LOCK
from orchestrator.workspace.kept.folder import kept_folder
from orchestrator.workspace.kept.spare import update_spare
from orchestrator.workspace.state import write_private

FORMAT = 1


@dataclass(frozen=True)
class Attempt:
    """`upload` is the store's id for it, or for its submission.

    A package that is `accepted` may have been submitted the moment after.
    The stage `sent` and `inferred` are only read, from earlier records: both mean that the store never acknowledged it.
    """

    package: str
    stage: Literal["sent", "received", "accepted", "submitted"]
    upload: str = ""
    inferred: bool = False


class Journal:
    def __init__(self, workspace: Path, target: str) -> None:
        self._workspace = workspace
        self._target = target

    def last(self, package: str) -> Attempt | None:
        """None unless the last attempt was with this very package."""
        attempt = read_attempts(self._workspace).get(self._target)
        return attempt if attempt and attempt.package == package else None

    def note(self, attempt: Attempt | None) -> None:
        attempts = {**read_attempts(self._workspace), self._target: attempt}
        kept = {target: asdict(one) for target, one in attempts.items() if one}
        folder = kept_folder(self._workspace, create=True)
        write_private(folder / PUBLISH, {"format": FORMAT, "attempts": kept})
        update_spare(self._workspace, folder, [PUBLISH])


@contextmanager
def open_journal(workspace: Path, target: str) -> Iterator[Journal]:
    lock = FileLock(kept_folder(workspace, create=True) / PUBLISH_LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise Refusal("publish-running", "Another publish is sending from this workspace: let it end first.") from None
    try:
        yield Journal(workspace, target)
    finally:
        lock.release()


def read_attempts(workspace: Path) -> dict[str, Attempt]:
    path = kept_folder(workspace) / PUBLISH
    if not path.is_file():
        return {}
    try:
        document = json.loads(path.read_bytes())
        if document["format"] > FORMAT:
            raise Refusal(
                "newer-format",
                f"{path} has format {document['format']}, and this orchestrator reads {FORMAT}: upgrade it.",
            )
        return TypeAdapter(dict[str, Attempt]).validate_python(document["attempts"])
    except (ValueError, KeyError, TypeError):
        raise Refusal(
            "bad-record", f"{path} is damaged: remove it. An upload that was cut short may then be sent again."
        ) from None
