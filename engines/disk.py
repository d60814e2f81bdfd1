"""Whether a disk is too full for a browser to be trusted on it."""

import shutil
import tempfile
from pathlib import Path

from engines.errors import DiskFull

# A browser that dies of a full disk frees some of it, so "no byte left" would miss the cause.
LEAST_MEGABYTES = 150


def has_room(folder: Path) -> bool:
    usage = shutil.disk_usage(folder)
    # Some network and FUSE file systems report no size at all.
    return not usage.total or usage.free >= LEAST_MEGABYTES * 1_000_000


def temporary_folder_is_full() -> DiskFull | None:
    folder = Path(tempfile.gettempdir())
    if has_room(folder):
        return None
    return DiskFull(
        f"{folder} has less than {LEAST_MEGABYTES} MB free, which may be why this run failed: "
        "free some space, or set TMPDIR to another folder."
    )
