"""Writes an extension's files where a browser can load them."""

import shutil
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from orchestrator.errors import BuildError
from orchestrator.text import shown


def write_tree(files: Mapping[str, bytes], folder: Path) -> None:
    """Makes `folder` hold exactly these files, as real copies. Unchanged ones are not touched."""
    for name in files:
        if {"", ".", ".."}.intersection(name.split("/")):
            raise BuildError("unsafe-path", f"{shown(name)} is not a path inside the extension's folder: rename it.")
    folder.mkdir(parents=True, exist_ok=True)
    _remove_stale(files, folder)
    for name, content in files.items():
        path = folder / name
        if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        # Writing in place would also change any hard link to the old file.
        path.unlink(missing_ok=True)
        path.write_bytes(content)


def _remove_stale(files: Mapping[str, bytes], folder: Path) -> None:
    wanted_folders = {str(parent) for name in files for parent in PurePosixPath(name).parents}
    pending = [folder]
    while pending:
        for path in list(pending.pop().iterdir()):
            name = path.relative_to(folder).as_posix()
            if path.is_symlink():
                path.unlink()
            elif not path.is_dir():
                if name not in files or not path.is_file():
                    path.unlink()
            elif name in wanted_folders:
                pending.append(path)
            else:
                shutil.rmtree(path)
