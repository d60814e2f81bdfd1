"""Makes a folder appear whole or not at all, however setup is interrupted or run twice."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from engines.errors import SetupFailed
from engines.install.child import Progress


@contextmanager
def locked(target: Path, progress: Progress, what: str | None = None) -> Iterator[None]:
    lock = FileLock(target.with_name(f"{target.name}.lock"))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            progress(f"Waiting for another setup that is getting {what or target.name}")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
    except OSError as error:
        raise SetupFailed(
            f"Cannot write to {target.parent} ({error.strerror}): set ORCHESTRATOR_CACHE to a writable folder."
        ) from error


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A new folder, in a scratch folder of its own, that replaces `target` on success. Call it inside `locked`."""
    scratch_prefix = f".{target.name}.partial-"
    for abandoned in target.parent.glob(f"{scratch_prefix}*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    # A new name each time, since the child of a killed setup may still be writing to the old one.
    with tempfile.TemporaryDirectory(prefix=scratch_prefix, dir=target.parent, ignore_cleanup_errors=True) as scratch:
        stage = Path(scratch, "new")
        stage.mkdir()
        yield stage
        if target.exists():
            target.rename(Path(scratch, "old"))
        stage.rename(target)
