"""Lists an extension's folder without ever leaving it."""

import errno
import os
import posixpath
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from pathlib import Path, PurePosixPath

from orchestrator.build import limits
from orchestrator.build.blobs import Reader, Stamp, has_settled, stamp_of
from orchestrator.build.contents.doubtful import is_shared_by_a_repository
from orchestrator.build.kinds import FONTS_AND_IMAGES
from orchestrator.build.listing import CHUNK, MANIFEST, Listing
from orchestrator.build.misplaced import no_manifest_in_folder
from orchestrator.errors import BuildError
from orchestrator.text import shown
from orchestrator.workspace import exclusions

LeavesOut = Callable[[str], str | None]
"""Gives the reason to pass over a name. That of a folder ends in a slash."""
Keeps = Callable[[str], bool]
"""Whether a file is to be listed although its name or content says that it is private."""


@dataclass(frozen=True)
class _Entries:
    stamp: Stamp | None
    paths: dict[str, str]
    readers: dict[str, Reader]
    others: list[str]


KnownFolders = dict[tuple[str, str, Path], _Entries]


def manifest_prefix(folder: Path, manifest: str = MANIFEST) -> str | None:
    with reading(folder):
        return next((prefix for prefix in ("", "src/") if _holds(folder / prefix, manifest)), None)


def list_folder(
    folder: Path, known: KnownFolders | None, manifest: str, *, keeps: Keeps, leaves_out: LeavesOut | None = None
) -> Listing:
    """`manifest` names the file that is to be the package's manifest.json."""
    prefix = manifest_prefix(folder, manifest)
    if prefix is None:
        raise no_manifest_in_folder(folder)
    walk = _Walk(folder.resolve(), prefix, known, keeps=keeps, leaves_out=leaves_out)
    walk.run()
    if manifest not in walk.readers:
        reason = walk.left_out(manifest) or "it is not a file"
        raise BuildError("no-manifest", f"{prefix}{manifest} cannot be used because {reason}: put the manifest there.")
    listing = walk.listing()
    if manifest == MANIFEST:
        return listing
    readers = {**listing.readers, MANIFEST: listing.readers[manifest]}
    return replace(listing, readers=readers, stamps={**listing.stamps, MANIFEST: listing.stamps[manifest]})


def list_beside(folder: Path, known: KnownFolders, wanted: Callable[[str], bool]) -> Listing:
    """The wanted entries of a project's root. Most of that never ships, so what cannot be listed is passed over."""
    walk = _Walk(folder.resolve(), "", known, wanted)
    walk.run()
    return walk.listing()


def list_whole(folder: Path, *, keeps: Keeps, leaves_out: LeavesOut) -> Listing:
    """A project's root, wherever its manifest is. Unlike `list_beside`, it refuses what it cannot list."""
    walk = _Walk(folder.resolve(), "", keeps=keeps, leaves_out=leaves_out)
    walk.run()
    return walk.listing()


@contextmanager
def reading(name: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise _loop(name) from error
        advice = "change its permissions" if isinstance(error, PermissionError) else "check it and try again"
        raise BuildError("unreadable", f"{shown(name)} cannot be read ({error.strerror}): {advice}.") from error


def not_a_file(name: object) -> BuildError:
    return BuildError("unreadable", f"{shown(name)} is a pipe, socket or device: put a real file there, or remove it.")


def _loop(name: object) -> BuildError:
    return BuildError("unsafe-path", f"The link {shown(name)} leads round in a loop: remove it.")


def _holds(folder: Path, manifest: str) -> bool:
    # By listing, so that Manifest.json does not pass on a disk that ignores case.
    return folder.is_dir() and manifest in os.listdir(folder)  # noqa: PTH208


def _is_ordinary(entry: os.DirEntry[str]) -> bool:
    name = entry.name
    needs_a_look = not name.isascii() or name.lower().endswith(exclusions.KEY_SUFFIXES)
    return entry.is_file(follow_symlinks=False) and not needs_a_look and not exclusions.reason_for_name(name)


def _read(real: Path | str, label: str) -> Iterator[bytes]:
    # The file may have become a link or a pipe, or have grown, since it was listed.
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    with reading(label), os.fdopen(os.open(real, flags), "rb", buffering=0) as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise not_a_file(label)
        while chunk := file.read(CHUNK):
            if file.tell() > limits.MAX_BYTES:
                raise limits.too_large()
            yield chunk


class _Walk:
    """Links may lead anywhere in `boundary`, the folder that the user named, even from inside its src/."""

    def __init__(
        self,
        boundary: Path,
        prefix: str,
        known: KnownFolders | None = None,
        wanted: Callable[[str], bool] | None = None,
        *,
        keeps: Keeps = lambda _: False,
        leaves_out: LeavesOut | None = None,
    ) -> None:
        self._keeps = keeps
        self._leaves_out = leaves_out
        self._known = {} if known is None else known
        self.readers: dict[str, Reader] = {}
        self._stamps: dict[str, Stamp] = {}
        self._wanted = wanted
        self.notices: list[str] = []
        self._boundary = boundary
        self._prefix = prefix
        self._reasons: dict[str, str] = {}
        self._budget = limits.Budget()
        self._pending: list[tuple[str, Path, frozenset[Path]]] = []

    def run(self) -> None:
        top = Path(os.path.realpath(self._boundary / self._prefix))
        if not top.is_relative_to(self._boundary):
            raise self._leaves("src")
        self._pending.append(("", top, frozenset([top])))
        while self._pending:
            parent, folder, ancestors = self._pending.pop()
            with self._tolerating(), reading(self._prefix + parent or self._boundary):
                for entry in self._take_ordinary_files(parent, folder):
                    self._visit(parent + entry, folder / entry, ancestors)

    def listing(self) -> Listing:
        packages = tuple(name for name, reason in self._reasons.items() if reason == exclusions.DEPENDENCIES)
        notices = tuple(sorted(self.notices))
        return Listing(self.readers, self._stamps, self._prefix, notices, self.left_out, self._reasons, packages)

    @contextmanager
    def _tolerating(self) -> Iterator[None]:
        try:
            yield
        except BuildError as error:
            if self._wanted is None or error.code == "limit-exceeded":
                raise

    def _take_ordinary_files(self, parent: str, folder: Path) -> list[str]:
        """The short way for nearly every file, since this walk comes before each live command. Returns the rest."""
        entries = self._entries(parent, folder)
        stamps = {}
        for name, path in entries.paths.items():
            try:  # noqa: SIM105
                stamps[name] = stamp_of(os.lstat(path))
            except FileNotFoundError:
                pass  # An editor's temporary file, renamed since the folder was listed.
        self._budget.add_files(len(stamps), sum([stamp[0] for stamp in stamps.values()]))
        self._stamps |= stamps
        self.readers |= (
            entries.readers if len(stamps) == len(entries.paths) else {n: entries.readers[n] for n in stamps}
        )
        return entries.others

    def _entries(self, parent: str, folder: Path) -> _Entries:
        """A folder's stamp changes whenever an entry comes, goes or is replaced."""
        stamp, key = stamp_of(folder.stat()), (self._prefix, parent, folder)
        if (known := self._known.get(key)) and known.stamp == stamp:
            return known
        entries = _Entries(stamp if has_settled(stamp, time.time_ns()) else None, {}, {}, [])
        with os.scandir(folder) as listed:
            for entry in sorted(listed, key=attrgetter("name")):
                if parent or self._wanted is None or self._wanted(entry.name):
                    if _is_ordinary(entry) and not self._leaves_out:
                        name = parent + entry.name
                        entries.paths[name] = entry.path
                        entries.readers[name] = partial(_read, entry.path, self._prefix + name)
                    else:
                        entries.others.append(entry.name)
        self._known[key] = entries
        return entries

    def _visit(self, name: str, entry: Path, ancestors: frozenset[Path]) -> None:
        with self._tolerating(), reading(self._prefix + name):
            reason = exclusions.reason_for_name(entry.name)
            if reason in (exclusions.SECRETS, exclusions.PRIVATE_KEY) and entry.is_file() and self._keeps(name):
                reason = None
            if not reason and self._leaves_out:
                reason = self._leaves_out(name + "/" * (entry.is_dir() and not entry.is_symlink()))
            if reason := reason or self._take(name, entry, ancestors):
                self._reasons[name] = reason

    def left_out(self, path: str) -> str | None:
        name = PurePosixPath(posixpath.normpath(path.lstrip("/")))
        reason = next((self._reasons[str(part)] for part in (name, *name.parents) if str(part) in self._reasons), None)
        return reason if reason and os.path.lexists(self._boundary / self._prefix / name) else None

    def _take(self, name: str, entry: Path, ancestors: frozenset[Path]) -> str | None:
        """Lists a file or queues a folder, or else returns why it is left out."""
        label = self._prefix + name
        real, info = entry, entry.lstat()
        if stat.S_ISLNK(info.st_mode):
            real = Path(os.path.realpath(entry))
            if reason := self._reason_against_link(label, entry, real):
                self.notices.append(f"{shown(label)} is left out because {reason}.")
                return reason
            info = real.stat()
        if any("\ud800" <= letter <= "\udfff" for letter in entry.name):
            raise BuildError("unreadable", f"The name {shown(label)} is not UTF-8, which packages need: rename it.")
        if stat.S_ISDIR(info.st_mode):
            if any(os.path.lexists(real / marker) for marker in exclusions.VIRTUAL_ENVIRONMENT_MARKERS):
                return exclusions.VIRTUAL_ENVIRONMENT
            if real in ancestors or (real != entry and entry.is_relative_to(real)):
                raise _loop(label)
            self._budget.add_folder()
            self._pending.append((f"{name}/", real, ancestors | {real}))
        elif stat.S_ISREG(info.st_mode):
            if exclusions.is_private_key(real.name, _read(real, label)) and not self._keeps(name):
                return exclusions.PRIVATE_KEY
            self._budget.add_file(info.st_size)
            self.readers[name] = partial(_read, real, label)
            self._stamps[name] = stamp_of(info)
        else:
            raise not_a_file(label)
        return None

    def _reason_against_link(self, label: str, link: Path, real: Path) -> str | None:
        if not real.is_relative_to(self._boundary):
            # Distributions link fonts and images to shared copies, and an extension still runs without them.
            if link.suffix.lower() in FONTS_AND_IMAGES or is_shared_by_a_repository(label):
                return "it is a link that leaves the extension's folder"
            raise self._leaves(label)
        try:
            link.stat()
        except (FileNotFoundError, NotADirectoryError):
            return "it is a link to a file that does not exist"
        target = real.relative_to(self._boundary)
        for reason in map(exclusions.reason_for_name, target.parts):
            # A link into node_modules is the author's way of shipping one library.
            if reason and reason != exclusions.DEPENDENCIES:
                return f"it links to {shown(target)}, and {reason}"
        return None

    @staticmethod
    def _leaves(label: str) -> BuildError:
        return BuildError(
            "unsafe-path",
            f"The link {shown(label)} leaves the extension's folder: replace it with a copy, or remove it.",
        )
