"""An extension's folder with what lies beside it, at one moment.

A `name` counts from the manifest's folder, as in the package. A `path` counts from the project's root.
"""

import json
import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from manifest_adapters.shapes import as_object
from orchestrator.build.blobs import Blob, BlobCache, Tree
from orchestrator.build.compile.recipe import is_package_name
from orchestrator.build.folders import KnownFolders, list_beside
from orchestrator.build.source import Location, SourceMemory, read_located
from orchestrator.errors import BuildError

PACKAGE_FILE = "package.json"
LOCK_FILES = ("npm-shrinkwrap.json", "package-lock.json")
PUBLIC = "public/"

_NEAR = {PACKAGE_FILE, *LOCK_FILES, "tsconfig.json", "public", "node_modules"}
_SETTINGS = re.compile(r"(^|/)(package|package-lock|npm-shrinkwrap|[jt]sconfig[^/]*)\.json$")
_SECTIONS = ("peerDependencies", "devDependencies", "optionalDependencies", "dependencies")


def is_settings_file(path: str) -> bool:
    return ("config" in path or "package" in path or "npm-" in path) and _SETTINGS.search(path) is not None


@dataclass(frozen=True)
class _Seen:
    blobs: BlobCache = field(default_factory=BlobCache)
    folders: KnownFolders = field(default_factory=dict)


@dataclass(frozen=True)
class Memory:
    """What each of a project's three walks saw the last time."""

    own: SourceMemory = field(default_factory=SourceMemory)
    near: _Seen = field(default_factory=_Seen)
    far: _Seen = field(default_factory=_Seen)


class Project:
    def __init__(self, location: Location, memory: Memory) -> None:
        self.source = source = read_located(location, memory.own)
        self.top = source.top
        self.package_folders = [self.top + name for name in source.package_folders]
        self._memory = memory
        self.near = self._beside(_NEAR.__contains__, memory.near)

    @cached_property
    def far(self) -> Tree:
        """Listed only for compiling, since a plain extension in src/ may lie in a large repository."""
        return self._beside(lambda name: name not in _NEAR and f"{name}/" != self.top, self._memory.far)

    @cached_property
    def _own(self) -> Mapping[str, Blob]:
        return self.source.contents.importable.blobs | self.source.files.blobs

    @cached_property
    def files(self) -> Mapping[str, Blob]:
        """All that a build may read, by path."""
        own = self._own
        return (
            {**{self.top + name: blob for name, blob in own.items()}, **self.near.blobs, **self.far.blobs}
            if self.top
            else own
        )

    @cached_property
    def public(self) -> Mapping[str, str]:
        """The path of each file that public/ would put at the package's root."""
        shipped = (path for path in self.near if f"../{path}" not in self.source.reasons)
        paths = {path.removeprefix(PUBLIC): path for path in shipped if path.startswith(PUBLIC)}
        own = self.source.files
        return paths | {name.removeprefix(PUBLIC): self.top + name for name in own if name.startswith(PUBLIC)}

    def blob(self, path: str) -> Blob | None:
        own = self._own.get(path.removeprefix(self.top)) if path.startswith(self.top) else None
        return own or self.near.blobs.get(path)

    def name_of(self, path: str) -> str:
        return path.removeprefix(self.top) if path.startswith(self.top) else f"../{path}"

    def shown(self, path: str) -> str:
        """From the folder that the user named."""
        return posixpath.normpath(self.source.prefix + self.name_of(path))

    @cached_property
    def home(self) -> str:
        """The folder that holds package.json."""
        return self.top if PACKAGE_FILE in self._own and PACKAGE_FILE not in self.near else ""

    @cached_property
    def declared(self) -> Mapping[str, str]:
        """Each package's version range. Empty when package.json is malformed, which a plain extension survives."""
        try:
            package = self.read_json(PACKAGE_FILE)
        except BuildError:
            return {}
        ranges = {name: spec for section in _SECTIONS for name, spec in as_object(package.get(section)).items()}
        return {name: spec for name, spec in ranges.items() if isinstance(spec, str) and is_package_name(name)}

    def read_json(self, name: str) -> Mapping[str, Any]:
        blob = self.blob(self.home + name)
        try:
            return as_object(blob.fact(json.loads)) if blob else {}
        except (ValueError, RecursionError) as error:
            place = (error.lineno, error.colno) if isinstance(error, json.JSONDecodeError) else ()
            fault = getattr(error, "msg", "it cannot be decoded")
            message = f"This is not valid JSON ({fault}): correct it."
            raise BuildError("syntax-error", message, self.shown(self.home + name), *place) from None

    def _beside(self, wanted: Callable[[str], bool], seen: _Seen) -> Tree:
        if not self.top:
            return Tree({})
        listing = list_beside(self.source.root, seen.folders, wanted)
        self.package_folders += listing.package_folders
        return seen.blobs.take(listing.readers, listing.stamps)
