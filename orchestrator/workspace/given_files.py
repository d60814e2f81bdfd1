"""A record of the files that commands were given or wrote, such as a `--page`, whose content does not show that."""

import json
import os
from contextlib import suppress
from pathlib import Path

from orchestrator.errors import BuildError, Refusal
from orchestrator.workspace.kept.copies import GIVEN_FILES
from orchestrator.workspace.kept.folder import kept_folder
from orchestrator.workspace.kept.spare import update_spare
from orchestrator.workspace.package_patterns import project_folders
from orchestrator.workspace.state import write_private

_FORMAT = 1


def record_given_file(workspace: Path, file: Path) -> None:
    """From now on packages leave it out, unless the extension loads it."""
    from filelock import FileLock

    top, real = workspace.resolve(), file.resolve()
    if not real.is_relative_to(top) or (name := real.relative_to(top).as_posix()) in _read(top):
        return
    # A workspace that cannot be written gets no zip either.
    with suppress(OSError):
        folder = kept_folder(top, create=True)
        with FileLock(folder / f"{GIVEN_FILES}.lock"):
            kept = [known for known in _read(top) if os.path.lexists(top / known)]
            write_private(folder / GIVEN_FILES, {"format": _FORMAT, "files": sorted({*kept, name})})
            update_spare(top, folder, [GIVEN_FILES])


def given_files(folder: Path) -> frozenset[str]:
    """Those of each workspace that holds `folder`, by their paths from `folder`."""
    folder = Path(os.path.realpath(folder))
    return frozenset(os.path.relpath(top / name, folder) for top in project_folders(folder) for name in _read(top))


def _read(workspace: Path) -> list[str]:
    try:
        stored = json.loads((path := kept_folder(workspace) / GIVEN_FILES).read_bytes())
        if stored["format"] <= _FORMAT:
            return [str(name) for name in stored["files"]]
    except (Refusal, OSError, ValueError, KeyError, TypeError):
        return []
    raise BuildError("newer-format", f"A newer orchestrator wrote {path}: upgrade.")
