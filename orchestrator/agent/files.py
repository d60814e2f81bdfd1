"""The workspace's files, as the agent may see and change them."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from orchestrator.errors import Refusal
from orchestrator.text import shown
from orchestrator.workspace import exclusions
from orchestrator.workspace.access import Access
from orchestrator.workspace.out import rewrite_source

MAX_FILE_BYTES = 2_000_000


class Files:
    """Only what a checkpoint holds may be changed, so that every change can be taken back."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self.root = access.workspace

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def is_root(self, written: str) -> bool:
        return self._access.readable(written) == self.root

    def walk(self, written: str) -> Iterator[Path]:
        """The readable files, by name. It enters no link, and no folder such as node_modules unless told to."""
        top = self._access.readable(written)
        if not top.exists():
            raise _missing(written)
        if top.is_file():
            yield top
        for parent, folders, names in os.walk(top):
            folders[:] = sorted(name for name in folders if not _is_passed_over(Path(parent, name)))
            for path in (Path(parent, name) for name in sorted(names)):
                with suppress(Refusal):
                    if self._access.readable(str(path)).is_file():
                        yield path

    def read(self, written: str) -> str:
        """With its byte order mark and line ends as they are."""
        path = self._access.readable(written)
        with trying(written):
            size = _regular(path, written).st_size
            if size > MAX_FILE_BYTES:
                raise _too_large(written)
            content = path.read_bytes()
        try:
            if b"\0" not in content:
                return content.decode()
        except UnicodeDecodeError:
            pass
        raise Refusal(
            "not-text", f"{shown(written)} is not UTF-8 text ({size:,} bytes), so it cannot be read or edited."
        )

    def changeable(self, written: str, *, follow: bool = True) -> Path:
        """Without `follow`, a link stands for itself."""
        real = self._access.writable(written)
        given = self.root / written
        if not follow and os.path.islink(given):  # noqa: PTH114
            real = self._access.writable(str(given.parent)) / given.name
        if reason := next(filter(None, map(exclusions.reason_for_name, real.relative_to(self.root).parts)), None):
            raise Refusal("not-allowed", f"{shown(written)} is not part of the project's source: {reason}.")
        if shown(written) != written:
            raise Refusal("bad-path", f"No file of the project can be named {shown(written)}.")
        with trying(written):
            if written.endswith("/") or (os.path.lexists(real) and not real.is_symlink()):
                _regular(real, written)
        return real

    def write(self, path: Path, text: str) -> None:
        name, content = self.name_of(path), text.encode()
        if len(content) > MAX_FILE_BYTES:
            raise _too_large(name)
        with trying(name):
            if path.exists() and not os.access(path, os.W_OK):
                raise Refusal("read-only", f"{name} is read-only: ask the user to change that.")
            rewrite_source(path, content)

    def delete(self, path: Path) -> None:
        with trying(self.name_of(path)):
            path.unlink()
        self._prune(path)

    def move(self, source: Path, target: Path) -> None:
        with trying(self.name_of(source)):
            if source.is_symlink():
                raise Refusal("not-allowed", f"{self.name_of(source)} is a link, which would lead elsewhere if moved.")
            source.lstat()
            # The same file, when only the case changes on a disk that ignores it.
            if os.path.lexists(target) and not source.samefile(target):
                raise Refusal("file-exists", f"{self.name_of(target)} exists: delete it first, or choose another name.")
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
        self._prune(source)

    def _prune(self, gone: Path) -> None:
        with suppress(OSError):
            for folder in gone.relative_to(self.root).parents[:-1]:
                (self.root / folder).rmdir()


@contextmanager
def trying(written: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise _missing(written) from None
    except OSError as error:
        raise Refusal("file-error", f"{shown(written)} cannot be used: {error.strerror}.") from None


def _is_passed_over(folder: Path) -> bool:
    markers = (folder / marker for marker in exclusions.VIRTUAL_ENVIRONMENT_MARKERS)
    return bool(exclusions.reason_for_name(folder.name)) or any(map(os.path.lexists, markers))


def _regular(path: Path, written: str) -> os.stat_result:
    info = path.stat()
    if not stat.S_ISREG(info.st_mode):
        kind = "a folder" if stat.S_ISDIR(info.st_mode) else "a pipe, socket or device"
        raise Refusal("not-a-file", f"{shown(written) or 'The workspace'} is {kind}: name a file.")
    return info


def _missing(written: str) -> Refusal:
    return Refusal("no-such-file", f"{shown(written)} does not exist. list_files shows what does.")


def _too_large(written: str) -> Refusal:
    return Refusal("limit-exceeded", f"{shown(written)} is over the file tools' limit of {MAX_FILE_BYTES / 1e6:g} MB.")
