"""Reads an extension from a folder or an archive, and never writes there."""

import posixpath
import stat
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from manifest_adapters.commented_json import MANIFEST_TOO_LARGE, MAX_MANIFEST_BYTES
from manifest_adapters.records import Family
from orchestrator.build.archives import SUFFIXES, list_archive
from orchestrator.build.blobs import Blob, BlobCache, Tree
from orchestrator.build.bundlers import project_that_built
from orchestrator.build.contents.choice import Chooser, Contents, Folder
from orchestrator.build.folders import KnownFolders, not_a_file, reading
from orchestrator.build.listing import MANIFEST
from orchestrator.build.misplaced import is_misnamed_manifest
from orchestrator.build.project.layout import locate_in, output_notices
from orchestrator.build.project.location import Location
from orchestrator.build.tree import write_tree
from orchestrator.errors import BuildError
from orchestrator.text import shown
from orchestrator.workspace.package_patterns import PackagePatterns

__all__ = ["Location", "Source", "read_source", "write_tree"]

_ACCEPTED = "point at an extension's folder, or at a .zip, .xpi or .crx"


@dataclass(frozen=True)
class Source:
    contents: Contents
    is_archive: bool
    prefix: str
    """What goes before a file's name to show it from the folder that the user named, such as "src/"."""
    digest: str
    notices: tuple[str, ...]
    left_out: Callable[[str], str | None]
    """For a path that exists but is not among `files`, a clause that completes "left out because ..."."""
    root: Path
    """The archive, or the project's folder: the one with the manifest at its top or in src/."""
    top: str
    """The manifest's folder from `root`: "" or "src/"."""
    package_folders: tuple[str, ...]
    reasons: Mapping[str, str]
    """Why each file or folder that is not among `files` is left out."""
    patterns: PackagePatterns
    built_by: Path | None = None
    """The project whose own build wrote these files."""
    manifest_name: str = MANIFEST
    """As the author has it, such as manifest.firefox.json."""

    @property
    def files(self) -> Tree:
        """By sorted POSIX path from the manifest's folder. A look-up may read the file, and raise BuildError."""
        return self.contents.files

    @property
    def is_finished(self) -> bool:
        """Whether the files ship as they are."""
        return self.is_archive or self.built_by is not None

    @property
    def found_at(self) -> str | None:
        """The folder or the manifest that was taken, unless that goes without saying."""
        if self.manifest_name != MANIFEST:
            return self.prefix + self.manifest_name
        return self.prefix.rstrip("/") if self.prefix != self.top else None


@dataclass(frozen=True)
class SourceMemory:
    """What the last reading of a location saw."""

    blobs: BlobCache | None = field(default_factory=BlobCache)
    folders: KnownFolders = field(default_factory=dict)
    chooser: Chooser = field(default_factory=Chooser)


def read_source(path: Path, family: Family = "chromium") -> Source:
    """`family` matters only where `path` holds a folder for each family."""
    return read_located(locate(path, family), SourceMemory(None))


def root_of(path: Path) -> Path:
    """The folder or archive that a path stands for, since it may name the manifest itself."""
    return path.parent if path.name == MANIFEST and path.is_file() else path


def locate(path: Path, family: Family) -> Location:
    with reading(path):
        try:
            mode = path.stat().st_mode
        except (FileNotFoundError, NotADirectoryError):
            raise BuildError("no-manifest", f"{shown(path)} does not exist: {_ACCEPTED}.") from None
        if stat.S_ISREG(mode) and path.suffix.lower() in SUFFIXES:
            return Location(path, is_archive=True)
        return locate_in(_folder_meant(path, mode), family)


def read_located(location: Location, memory: SourceMemory) -> Source:
    """Reads each file that `memory` does not know, which also brings out any that is corrupt or unreadable."""
    home = location.project / location.shown_as if location.project else location.root
    folder = Folder(location.root, home, location.manifest)
    with reading(location.root):
        listing = list_archive(location.root) if location.is_archive else folder.listing(memory.folders)
    if listing.stamps.get(MANIFEST, (0,))[0] > MAX_MANIFEST_BYTES:
        raise BuildError("limit-exceeded", MANIFEST_TOO_LARGE, location.shown_as + listing.prefix + MANIFEST)
    if memory.blobs:
        files = memory.blobs.take(listing.readers, listing.stamps)
    else:
        files = Tree({name: Blob.on_demand(read) for name, read in sorted(listing.readers.items())})
    built_by = location.project or (
        None if location.is_archive or listing.prefix else project_that_built(location.root)
    )
    contents = (
        Contents(files) if location.is_archive else memory.chooser.choose(folder, files, is_output=bool(built_by))
    )

    def left_out(path: str) -> str | None:
        name = posixpath.normpath(path.lstrip("/"))
        places = (name, f"public/{name}", f"../public/{name}")
        return next(filter(None, map(contents.left_out.get, places)), None) or listing.left_out(path)

    return Source(
        contents,
        location.is_archive,
        location.shown_as + listing.prefix,
        contents.files.digest[:12],
        (*listing.notices, *output_notices(location)),
        left_out,
        location.root,
        listing.prefix,
        listing.package_folders,
        {**listing.reasons, **contents.left_out},
        folder.patterns,
        built_by,
        location.manifest,
    )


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
