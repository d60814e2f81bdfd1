"""Chooses the files of a package. A file ships unless there is a reason against it, which its use can outweigh."""

import os
import posixpath
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from orchestrator.build.blobs import Blob, BlobCache, Tree
from orchestrator.build.contents import doubtful
from orchestrator.build.contents.git_ignores import IGNORED, GitIgnores, outer_stamps
from orchestrator.build.contents.own_files import GIVEN, given_in, own_files
from orchestrator.build.contents.reach import Reach, reached_files
from orchestrator.build.folders import KnownFolders, list_beside, list_folder, manifest_prefix
from orchestrator.build.kinds import SOURCES, is_code
from orchestrator.build.listing import MANIFEST, Listing
from orchestrator.errors import BuildError
from orchestrator.workspace import exclusions
from orchestrator.workspace.given_files import given_files
from orchestrator.workspace.package_patterns import EXCLUDED, PackagePatterns, read_package_patterns
from orchestrator.workspace.settings import SETTINGS_FILE
from orchestrator.workspace.suite_names import IN_THE_SUITE, suite_names

_LARGE_FILE = 50_000_000


@dataclass(frozen=True)
class Contents:
    """Names count from the manifest's folder, so those of a public/ beside it start with `..`."""

    files: Tree
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Each reason completes "left out because ..."."""
    importable: Tree = field(default_factory=lambda: Tree({}))
    """Those left out that a compiled script may still import."""
    named_by: Mapping[str, str] = field(default_factory=dict)
    """For a file with a reason against it: the file that names it, whether or not that made it ship."""


@dataclass(frozen=True)
class _Objection:
    reason: str
    demand: Reach


@dataclass(frozen=True)
class Folder:
    """`root` has the manifest at its top or in src/. `home` is where it was built, if `root` is a copy."""

    root: Path
    home: Path
    manifest: str

    @cached_property
    def prefix(self) -> str:
        return manifest_prefix(self.root, self.manifest) or ""

    @cached_property
    def patterns(self) -> PackagePatterns:
        return read_package_patterns(self.home / self.prefix)

    @cached_property
    def _ignores(self) -> GitIgnores:
        return GitIgnores(self.root)

    def is_ignored(self, name: str) -> bool:
        return self._ignores.covers(posixpath.normpath(self.prefix + name) + "/" * name.endswith("/"))

    def listing(self, known: KnownFolders) -> Listing:
        """What cannot be packaged, such as a browser's profile, is no fault if it is ignored or excluded."""
        keeps = self.patterns.includes_by_name
        try:
            return list_folder(self.root, known, self.manifest, keeps=keeps)
        except BuildError as error:
            with suppress(BuildError):
                rest = list_folder(self.root, None, self.manifest, keeps=keeps, leaves_out=self._reason_to_skip)
                code = b"".join(
                    chunk for name, read in rest.readers.items() if is_code(name) or name.endswith(SOURCES)
                    for chunk in read()
                )  # fmt: skip
                return list_folder(
                    self.root, None, self.manifest, keeps=keeps, leaves_out=lambda one: self._reason_to_skip(one, code)
                )
            raise error

    def _reason_to_skip(self, name: str, code: bytes = b"") -> str | None:
        if name == self.manifest or self.patterns.includes_part_of(name.rstrip("/")) or self.patterns.includes(name):
            return None
        if self.patterns.excludes(name):
            return EXCLUDED
        path = self.root / self.prefix / name
        is_plain_file = path.is_file() and not path.is_symlink() and path.stat().st_size < _LARGE_FILE
        is_named = os.fsencode(name.partition("/")[0]) in code
        return IGNORED if self.is_ignored(name) and not (is_plain_file or is_named) else None


def remedy_for(reason: str) -> str:
    """What to do when the extension needs a file that is left out for this reason."""
    if reason == EXCLUDED:
        return "take it out of that list"
    if reason in (exclusions.SECRETS, exclusions.PRIVATE_KEY):
        return f"copy what you need into the extension, or name it under `include` in {SETTINGS_FILE} to make it public"
    if exclusions.is_reason(reason) or reason.startswith(("it links to", "it is a link")):
        return "copy what you need into the extension"
    return f"name it under `include` in {SETTINGS_FILE}"


class Chooser:
    """For one folder, again and again. While nothing changes, it gives the same object."""

    def __init__(self) -> None:
        self._public_blobs = BlobCache()
        self._public_folders: KnownFolders = {}
        self._latest: tuple[object, Contents] | None = None

    def choose(self, folder: Folder, listed: Tree, *, is_output: bool) -> Contents:
        """`is_output`: a project's own build wrote the folder, so it is meant to ship although git ignores it."""
        beside = self._beside(folder)
        suite = suite_names(folder.home / folder.prefix)
        given = given_files(folder.home / folder.prefix) | suite.assets
        facts = (listed.digest, beside.digest, folder.patterns, given, suite, is_output, outer_stamps(folder.root))
        if self._latest is None or self._latest[0] != facts:
            outer = {f"../{path}": blob for path, blob in beside.blobs.items()}
            given |= given_in(listed.blobs | outer)
            blobs = listed.blobs | {name: blob for name, blob in outer.items() if name.startswith("../public/")}
            own = dict.fromkeys(suite.named, IN_THE_SUITE) | own_files(blobs)
            self._latest = facts, _contents(folder, listed, blobs, _objections(folder, blobs, own, given, is_output))
        return self._latest[1]

    def _beside(self, folder: Folder) -> Tree:
        if not folder.prefix:
            return Tree({})
        listing = list_beside(folder.root, self._public_folders, ("public", "package.json").__contains__)
        return self._public_blobs.take(listing.readers, listing.stamps)


def _objections(
    folder: Folder, blobs: Mapping[str, Blob], own: Mapping[str, str], given: frozenset[str], is_output: bool
) -> dict[str, _Objection]:
    patterns = folder.patterns
    # Where all is ignored, as by `dist/*`, the folder is a build's output too.
    is_output = is_output or all(folder.is_ignored(name) for name in blobs if not doubtful.reason_for_clutter(name))

    def objection(name: str) -> _Objection | None:
        if name == MANIFEST or patterns.includes_by_name(name):
            return None
        is_included = patterns.includes(name)
        if patterns.excludes(name) and not is_included:
            return _Objection(EXCLUDED, Reach.NEVER)
        if name in own:
            return _Objection(own[name], Reach.LOADED)
        is_ignored = not is_output and folder.is_ignored(name)
        if exclusions.is_named_as_credentials(name):
            return _Objection(IGNORED if is_ignored else doubtful.PRIVATE, Reach.NAMED)
        if is_included:
            return None
        reason = GIVEN if name in given else doubtful.reason_for_clutter(name)
        reason = reason or (None if is_output else doubtful.reason_for_development(name))
        if is_ignored:
            is_suspect = reason or (doubtful.may_be_private(name) and not is_code(name))
            return _Objection(IGNORED, Reach.MATCHED if is_suspect else Reach.POSSIBLE)
        return _Objection(reason, Reach.MATCHED) if reason else None

    return {name: found for name in blobs if (found := objection(name))}


def _contents(folder: Folder, listed: Tree, blobs: Mapping[str, Blob], against: Mapping[str, _Objection]) -> Contents:
    if not against:
        return Contents(listed)
    reached = reached_files(blobs, {name: one.demand for name, one in against.items()}, folder.is_ignored)
    reach = {name: reached[name].reach if name in reached else Reach.NONE for name in against}
    left_out = {name: one.reason for name, one in against.items() if reach[name] < one.demand}
    kept = {name: blob for name, blob in listed.blobs.items() if name not in left_out}
    is_private = {name for name in left_out if against[name].demand in (Reach.NAMED, Reach.LOADED)}
    return Contents(
        Tree(kept),
        left_out,
        Tree({name: blobs[name] for name in left_out if name in listed and name not in is_private}),
        {name: reached[name].by for name in against if name not in left_out or reach[name] == Reach.LOADED},
    )
