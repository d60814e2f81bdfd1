"""Reads an extension from a folder or an archive, and never writes there."""

import stat
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from orchestrator.build.archives import SUFFIXES, list_archive
from orchestrator.build.folders import list_folder, not_a_file, reading
from orchestrator.build.listing import MANIFEST, shown
from orchestrator.build.misplaced import is_misnamed_manifest
from orchestrator.build.tree import write_tree
from orchestrator.errors import BuildError

__all__ = ["Source", "read_source", "write_tree"]

_ACCEPTED = "point at an extension's folder, or at a .zip, .xpi or .crx"


@dataclass(frozen=True)
class Source:
    files: Mapping[str, bytes]
    """By sorted POSIX path from the manifest's folder. Each look-up reads the file, and may raise BuildError."""
    is_archive: bool
    prefix: str
    """What goes before a file's name to show it from the folder that the user named: "" or "src/"."""
    digest: str
    notices: tuple[str, ...]
    left_out: Callable[[str], str | None]
    """For a path that exists but is not among `files`, a clause that completes "left out because ..."."""


def read_source(path: Path) -> Source:
    with reading(path):
        try:
            mode = path.stat().st_mode
        except (FileNotFoundError, NotADirectoryError):
            raise BuildError("no-manifest", f"{shown(path)} does not exist: {_ACCEPTED}.") from None
        is_archive = stat.S_ISREG(mode) and path.suffix.lower() in SUFFIXES
        listing = list_archive(path) if is_archive else list_folder(_folder_meant(path, mode))
    return Source(listing.files, is_archive, listing.prefix, listing.files.digest(), listing.notices, listing.left_out)


def _folder_meant(path: Path, mode: int) -> Path:
    if stat.S_ISDIR(mode):
        return path
    if not stat.S_ISREG(mode):
        raise not_a_file(path)
    if path.name == MANIFEST:
        return path.parent
    if is_misnamed_manifest(path.name):
        raise BuildError("no-manifest", f"Browsers read only {MANIFEST}: rename or copy {shown(path)} to that name.")
    raise BuildError("no-manifest", f"{shown(path)} is not an extension: {_ACCEPTED}.")
