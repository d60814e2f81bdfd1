"""The SQLite file, opened by one process at a time."""

import hashlib
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from orchestrator.errors import Refusal
from orchestrator.workspace.kept.copies import HISTORY, HISTORY_LOCK
from orchestrator.workspace.kept.folder import kept_folder
from orchestrator.workspace.kept.spare import update_spare
from orchestrator.workspace.state import state_folder

FORMAT = 1
_LONGEST_WAIT_SECONDS = 60
_SIGNS_OF_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)


@dataclass(frozen=True)
class Store:
    """`tell` takes a notice for the user."""

    workspace: Path
    folder: Path
    db: sqlite3.Connection
    tell: Callable[[str], None]

    def keep(self, content: bytes) -> str:
        digest = digest_of(content)
        if not self.db.execute("SELECT 1 FROM blobs WHERE digest = ?", [digest]).fetchone():
            self.db.execute("INSERT INTO blobs VALUES (?, ?)", [digest, zlib.compress(content, 1)])
        return digest

    def content(self, digest: str) -> bytes:
        row = self.db.execute("SELECT deflated FROM blobs WHERE digest = ?", [digest]).fetchone()
        if not row or digest_of(content := zlib.decompress(row[0])) != digest:
            raise damaged(self.folder, "a file's content is not as it was recorded")
        return content


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def storable(text: str) -> str:
    """Words from a shell may hold bytes that are not UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def damaged(folder: Path, why: object) -> Refusal:
    return Refusal(
        "history-damaged",
        f"{folder / HISTORY} is damaged ({why}), and is left as it is: "
        "put a backup in its place, or move it away to start a new history.",
    )


@contextmanager
def opened(workspace: Path, tell: Callable[[str], None], *, create: bool) -> Iterator[Store]:
    """One transaction, unless the caller commits sooner. Without `create`, a missing store reads as an empty one."""
    with _explained(state_folder(workspace)):
        folder = kept_folder(workspace, create=create)
    path = folder / HISTORY
    if path.is_symlink():
        raise Refusal("unsafe-path", f"{path} is a link: put the file itself there, or remove it.")
    with _explained(folder), _connected(workspace, path, create) as db:
        if db:
            with db:
                _check_format(db, folder)
                yield Store(workspace, folder, db, tell)
            return
    with opened(workspace, tell, create=create) as store:
        yield store


def unused_history(workspace: Path) -> str | None:
    """A notice. `git stash pop` or an older release can put a second history where the first one used to be."""
    other, folder = state_folder(workspace.resolve()) / HISTORY, kept_folder(workspace)
    if other.parent == folder or not other.exists():
        return None
    return f"{other} is another history, and is not in use. Delete it, or put it in place of {folder / HISTORY}."


@contextmanager
def _connected(workspace: Path, path: Path, create: bool) -> Iterator[sqlite3.Connection | None]:
    """None if the store was moved while we waited for it."""
    existed = path.exists()
    if not (create or existed):
        with closing(sqlite3.connect(":memory:")) as db:
            yield db
        return
    # SQLite's own lock would not cover a restore, which is several transactions with files written between them.
    lock = FileLock(path.with_name(HISTORY_LOCK), mode=0o600)
    with lock.acquire(_LONGEST_WAIT_SECONDS, poll_interval=0.01):
        if not path.exists():
            if existed:
                yield None
                return
            path.touch(0o600)
        with closing(sqlite3.connect(path)) as db:
            yield db
        update_spare(workspace, path.parent, [HISTORY])


def _check_format(db: sqlite3.Connection, folder: Path) -> None:
    (found,) = db.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise Refusal(
            "history-too-new",
            f"{folder / HISTORY} has format {found}, from a newer orchestrator, and this one reads format {FORMAT}: "
            "upgrade orchestrator.",
        )
    if found < FORMAT:
        if db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise damaged(folder, "it has no format version")
        schema = Path(__file__).with_name("schema.sql").read_text("utf-8")
        db.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT}; COMMIT;")


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise Refusal(
            "history-busy",
            f"Another orchestrator has held this workspace's history for {_LONGEST_WAIT_SECONDS} s: "
            "let it finish or end it, and try again.",
        ) from None
    except zlib.error as error:
        raise damaged(folder, error) from error
    except (sqlite3.DatabaseError, OSError) as error:
        # An extended code has the primary one as its low byte. A value that cannot be decoded gives no code.
        if isinstance(error, sqlite3.Error) and getattr(error, "sqlite_errorcode", 1) & 0xFF in _SIGNS_OF_DAMAGE:
            raise damaged(folder, error) from error
        raise Refusal(
            "history-unavailable",
            f"{folder / HISTORY} cannot be used ({error}): check its permissions and the disk's free space.",
        ) from error
