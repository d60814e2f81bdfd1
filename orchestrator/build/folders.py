"""Lists an extension's folder without ever leaving it."""

import errno
import os
import posixpath
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath

from orchestrator.build import exclusions, limits
from orchestrator.build.listing import CHUNK, MANIFEST, LazyFiles, Listing, Reader, shown
from orchestrator.build.misplaced import no_manifest_in_folder
from orchestrator.errors import BuildError

# Distributions link these to shared copies, and an extension still runs without them.
FONTS_AND_IMAGES = frozenset(
    {".ttf", ".ttc", ".otf", ".woff", ".woff2", ".eot"}
    | {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".ico", ".bmp"}
)


def list_folder(folder: Path) -> Listing:
    with reading(folder):
        prefix = next((prefix for prefix in ("", "src/") if _holds_manifest(folder / prefix)), None)
    if prefix is None:
        raise no_manifest_in_folder(folder)
    walk = _Walk(folder.resolve(), prefix)
    walk.run()
    if MANIFEST not in walk.readers:
        reason = walk.left_out(MANIFEST) or "it is not a file"
        raise BuildError("no-manifest", f"{prefix}{MANIFEST} cannot be used because {reason}: put the manifest there.")
    return Listing(LazyFiles(walk.readers), prefix, tuple(sorted(walk.notices)), walk.left_out)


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


def _holds_manifest(folder: Path) -> bool:
    # By listing, so that Manifest.json does not pass on a disk that ignores case.
    return folder.is_dir() and any(entry.name == MANIFEST for entry in folder.iterdir())


def _read(real: Path, label: str) -> Iterator[bytes]:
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

    def __init__(self, boundary: Path, prefix: str) -> None:
        self.readers: dict[str, Reader] = {}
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
            with reading(self._prefix + parent or self._boundary):
                entries = sorted(folder.iterdir())
            for entry in entries:
                name = parent + entry.name
                with reading(self._prefix + name):
                    if reason := exclusions.reason_for_name(entry.name) or self._take(name, entry, ancestors):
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
            if exclusions.is_private_key(real.name, _read(real, label)):
                return exclusions.PRIVATE_KEY
            self._budget.add_file(info.st_size)
            self.readers[name] = partial(_read, real, label)
        else:
            raise not_a_file(label)
        return None

    def _reason_against_link(self, label: str, link: Path, real: Path) -> str | None:
        if not real.is_relative_to(self._boundary):
            if link.suffix.lower() in FONTS_AND_IMAGES:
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
