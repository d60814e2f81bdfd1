"""A workspace's history, as the commands, the preview, the agent and the Code tab use it."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from filelock import BaseFileLock

from orchestrator.history import branches, changes, checkpoints, going_back, moves, turns
from orchestrator.history.files import Files, differing, scan
from orchestrator.history.position import go_to, present
from orchestrator.history.records import Branch, BranchKind, Changes, Checkpoint, Conversation, Mark, Moved, TurnState
from orchestrator.history.store import Store, opened, storable


@dataclass(frozen=True)
class History:
    """It holds nothing open, and any thread or process may use it. Each call blocks, and may raise a `Refusal`.

    Each call first finishes an interrupted restore, and closes a turn whose process died. `tell` takes notices.
    """

    workspace: Path
    tell: Callable[[str], None] = lambda _: None

    @contextmanager
    def _opened(self, *, create: bool = False) -> Iterator[Store]:
        with opened(self.workspace, self.tell, create=create) as store:
            moves.finish_interrupted(store)
            turns.close_abandoned(store)
            yield store

    def checkpoint(self, message: str, author: str = "user") -> Checkpoint:
        """Take one, even if nothing has changed."""
        with self._opened(create=True) as store:
            return checkpoints.find(store, checkpoints.take(store, scan(store), message, "manual", author))

    def record_edits(self, note: str = "") -> int | None:
        """Take a checkpoint if the files differ from the newest one, and give its id."""
        with self._opened(create=True) as store:
            return checkpoints.take_if_edited(store, scan(store), note)

    @contextmanager
    def author_changes(self, message: str) -> Iterator[None]:
        """What was there and what is left each get a checkpoint. The block holds the lock, so it must be brief."""
        self.record_edits()
        with self._opened(create=True) as store:
            yield
            checkpoints.take(store, scan(store), message, "edit", "user")

    def files(self) -> Files:
        """What a checkpoint would hold now."""
        with self._opened(create=True) as store:
            return scan(store)

    def checkpoints(self, last: int | None = None) -> list[Checkpoint]:
        """Newest first."""
        with self._opened() as store:
            newest = checkpoints.newest(store)
            return checkpoints.between(store, 1 if last is None else max(1, newest - last + 1), newest)

    def read(self, checkpoint: int, path: str) -> bytes | None:
        """None if the checkpoint has no such file. A link gives its target's name."""
        with self._opened() as store:
            entry = checkpoints.files_at(store, checkpoints.find(store, checkpoint).id).get(path)
            return store.content(entry.digest) if entry else None

    def restore(self, checkpoint: int, caller: str = "user") -> Moved:
        """The files alone. Only the user's restore changes orchestrator.toml, and the agent's counts as its write."""
        with self._opened() as store:
            return going_back.restore(store, checkpoint, caller)

    def rewind(self, checkpoint: int) -> Moved:
        """Files and conversation, to just before the turn whose first checkpoint this is."""
        with self._opened() as store:
            return going_back.rewind(store, checkpoint)

    def branches(self, kind: BranchKind = "rewound") -> list[Branch]:
        """Newest first."""
        with self._opened() as store:
            return branches.listed(store, kind)

    def resume_branch(self, branch: int) -> Moved:
        """The present takes the branch's place."""
        with self._opened() as store:
            return going_back.resume(store, branch)

    def begin_turn(self, prompt: str) -> "RunningTurn":
        """Use the result in a `with`. Refused as `turn-running` while another runs, in any process."""
        with self._opened(create=True) as store:
            turns.require_none_running(store)
            number, checkpoint = turns.begin(store, prompt)
            lock = turns.lock(store)
            lock.acquire()
            return RunningTurn(self, number, checkpoint, lock)

    def conversation(self) -> Conversation:
        """A running turn is its last."""
        with self._opened() as store:
            return turns.conversation(store)

    def compact(self, through: int, summary: str) -> None:
        """`summary` replaces any earlier one, and the turns up to and including the number `through`."""
        with self._opened() as store:
            turns.compact(store, through, summary)

    def new_conversation(self) -> Branch | None:
        """The old one, if it has a turn, is kept as a branch that is never dropped."""
        with self._opened() as store:
            turns.require_none_running(store)
            if present(store).turn is None:
                return None
            saved = checkpoints.take(store, scan(store), "Before a new conversation", "leaving", "user")
            kept = branches.add(store, saved, "conversation")
            go_to(store, replace(present(store), turn=None, summary=None))
            return kept

    def changes(self, *, mark_read: bool = False) -> Changes:
        """The edits that the agent did not make and has not read, up to this moment."""
        with self._opened(create=True) as store:
            files = scan(store)
            found = changes.unread(store, files)
            if mark_read:
                checkpoints.take_if_edited(store, files)
                go_to(store, replace(present(store), looked=checkpoints.newest(store), written={}))
            return found

    @contextmanager
    def agent_writes(self, *paths: str) -> Iterator[None]:
        """Wrap the agent's writing or deleting of these files or folders. With none, whatever changes is its work.

        Refused as `unread-changes`, before the block, if the author has edited one since the agent last looked.
        What was there and what is left each get a checkpoint, and the files are marked. The block holds no lock.
        """
        root = self.workspace.resolve()
        # A write goes through a link, and a deletion does not.
        places = [
            os.path.relpath(place, root)
            for path in paths
            for place in (os.path.realpath(root / path), Path(os.path.realpath((root / path).parent), Path(path).name))
        ]
        with self._opened(create=True) as store:
            before = scan(store)
            checkpoints.take_if_edited(store, before)
            changes.require_read(store, before, places)
            marks = present(store).marks
        try:
            yield
        finally:
            with self._opened(create=True) as store:
                after = scan(store)
                changed = differing(before, after)
                if written := changes.within(changed, places) if paths else changed:
                    # A preview's checkpoint in between has taken this write for the author's, and cleared its marks.
                    position = present(store)
                    earlier = {path: marks[path] for path in written if path in marks}
                    position = replace(position, marks={**position.marks, **earlier})
                    go_to(store, position.after_writing(written, before, after))
                    verb = "Wrote" if any(path in after for path in written) else "Deleted"
                    checkpoints.take(store, after, f"{verb} {checkpoints.named(written)}", "write", "agent")

    def marks(self) -> list[Mark]:
        """The files that the agent wrote or deleted, and that the author has neither opened nor edited since."""
        with self._opened() as store:
            return changes.marks(store, scan(store)) if present(store).marks else []

    def clear_marks(self, *paths: str, seen: Mapping[str, str] | None = None) -> None:
        """The author has opened these. A path with no mark, or with another `version` than was `seen`, keeps it."""
        with self._opened() as store:
            position = present(store)
            versions = {path: changes.version_of(left) for path, (_, left) in position.marks.items()}
            if kept_out := {path for path in versions.keys() & paths if not seen or seen[path] == versions[path]}:
                marks = {path: mark for path, mark in position.marks.items() if path not in kept_out}
                go_to(store, replace(position, marks=marks))


@dataclass(frozen=True)
class RunningTurn:
    """Leaving its `with` before `end` records it as interrupted, with the messages that were last saved."""

    history: History
    number: int
    checkpoint: int
    _lock: BaseFileLock

    def save(self, messages: str) -> None:
        """All of this turn's messages so far, in place of those saved before."""
        with self.history._opened() as store:
            store.db.execute("UPDATE turns SET messages = ? WHERE number = ?", [storable(messages), self.number])

    def end(self, answer: str, *, interrupted: bool = False) -> None:
        """`answer` is the plain text that the user was given. Only the first call counts."""
        if not self._lock.is_locked:
            return
        state: TurnState = "interrupted" if interrupted else "done"
        try:
            with self.history._opened() as store:
                row = storable(answer), state, self.number
                store.db.execute("UPDATE turns SET answer = ?, state = ? WHERE number = ?", row)
                # Freed while the store is still ours, so that the next turn never finds it held.
                self._lock.release()
        finally:
            self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end("", interrupted=True)
