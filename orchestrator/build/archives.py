"""Lists a .zip, .xpi or .crx. A CRX of either version is a zip behind a header, which zipfile steps over."""

import copy
import io
import posixpath
import re
import stat
import weakref
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath

from orchestrator.build import limits
from orchestrator.build.blobs import Reader, stamp_of
from orchestrator.build.listing import CHUNK, MANIFEST, Listing
from orchestrator.build.misplaced import no_manifest_in_archive
from orchestrator.errors import BuildError
from orchestrator.text import shown
from orchestrator.workspace import exclusions

SUFFIXES = (".zip", ".xpi", ".crx")

_FINDER_FOLDER = "__MACOSX"
_ENCRYPTED_FLAG = 0x1
_INDEX_ENTRY = b"PK\x01\x02"
_MAX_INDEX_BYTES = 16 << 20
_MAX_NAME_BYTES = 255
_MAX_PATH_BYTES = 800


def list_archive(path: Path) -> Listing:
    stamp = stamp_of(path.stat())
    archive = _Archive(path)
    entries, finder_files = archive.entries()
    top = _top_folder(path, entries)
    readers: dict[str, Reader] = {name.removeprefix(top): partial(archive.read, info) for name, info in entries.items()}
    notices = []
    if top:
        notices.append(
            f"The archive keeps its files in {shown(top)} and is judged from there, "
            f"but Firefox installs only an archive with {MANIFEST} at its top: zip the folder's contents instead."
        )
    for name, read in sorted(readers.items()):
        if stat.S_ISLNK(entries[top + name].external_attr >> 16):
            _check_link(name, next(read(), b"").decode(errors="replace"))
            notices.append(f"{shown(name)} is stored as a link, which browsers unpack as a file holding only a path.")
        elif _is_secret(name, read):
            notices.append(f"The archive ships {shown(name)}, which looks like a secret: check it before publishing.")

    def left_out(name: str) -> str | None:
        return exclusions.LITTER if posixpath.normpath(name.lstrip("/")) in finder_files else None

    stamps = {name: (entries[top + name].file_size, *stamp[1:]) for name in sorted(readers)}
    return Listing(readers, stamps, "", tuple(notices), left_out)


class _BoundedFile(io.BufferedReader):
    """zipfile reads and parses the whole index at once, which for millions of entries takes minutes."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > _MAX_INDEX_BYTES:
            raise limits.too_many("files")
        return super().read(size)


class _Archive:
    def __init__(self, path: Path) -> None:
        self._path = path
        # Open for as long as its files can be asked for, so that a rebuilt archive cannot mix with this one.
        file = _BoundedFile(io.FileIO(path))
        weakref.finalize(self, file.close)
        with self._unpacking("is not a complete zip archive"):
            # Browsers read names as UTF-8, and the zip tools of macOS and Linux write it without saying so.
            self._zip = zipfile.ZipFile(file, metadata_encoding="utf-8")

    def entries(self) -> tuple[dict[str, zipfile.ZipInfo], set[str]]:
        """The files by their clean names, and apart from them the names under __MACOSX."""
        entries: dict[str, zipfile.ZipInfo] = {}
        finder_files = set()
        folders = set()
        budget = limits.Budget()
        for info in self._zip.infolist():
            # A damaged length makes zipfile take the entries that follow for a comment, without complaint.
            if _INDEX_ENTRY in info.comment:
                raise self._bad("has a corrupt index", "download or pack it again")
            parts = self._parts(info.orig_filename)
            name = "/".join(parts)
            if _FINDER_FOLDER in parts:
                finder_files.add(name)
                continue
            is_folder = info.orig_filename.endswith(("/", "\\")) or not parts
            for depth in range(len(parts) if is_folder else len(parts) - 1, 0, -1):
                if (folder := "/".join(parts[:depth])) in folders:
                    break
                budget.add_folder()
                folders.add(folder)
            if not is_folder:
                self._check_readable(name, info)
                if entries.setdefault(name, info) is not info:
                    raise self._bad(f"holds {shown(name)} twice")
                # Safe to count on, since `read` refuses an entry that is not of its stated size.
                budget.add_file(info.file_size)
        if clashes := folders.intersection(entries):
            raise self._bad(f"holds {shown(min(clashes))} both as a file and as a folder")
        return entries, finder_files

    def read(self, info: zipfile.ZipInfo) -> Iterator[bytes]:
        # zipfile stops silently at the stated size; one more byte shows whether that was the end.
        roomier = copy.copy(info)
        roomier.file_size += 1
        size = 0
        with self._unpacking(f"is corrupt at {shown(info.filename)}"), self._zip.open(roomier) as entry:
            while chunk := entry.read(CHUNK):
                size += len(chunk)
                yield chunk
        if size != info.file_size:
            raise self._bad(f"states a false size for {shown(info.filename)}")

    def _parts(self, stored_name: str) -> list[str]:
        name = stored_name.replace("\\", "/")
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if ".." in parts or (parts and _is_absolute(name)):
            raise _leaves(f"entry {shown(stored_name)}")
        too_long = len(name.encode()) > _MAX_PATH_BYTES or any(len(part.encode()) > _MAX_NAME_BYTES for part in parts)
        if too_long or "\0" in name:
            raise self._bad(f"holds a name that no disk accepts, starting {shown(name[:60])}")
        return parts

    def _check_readable(self, name: str, info: zipfile.ZipInfo) -> None:
        if info.flag_bits & _ENCRYPTED_FLAG:
            raise self._bad("is encrypted", "pack it again without a password")
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self._bad(f"compresses {shown(name)} in a way that browsers cannot read", "pack it with Deflate")

    @contextmanager
    def _unpacking(self, fault: str) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError as error:
            name = error.object.decode(errors="replace")[:60]
            raise self._bad(f"holds the name {shown(name)}, which is not UTF-8", "pack it with UTF-8 names") from error
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, OverflowError, ValueError) as e:
            raise self._bad(fault, "download or pack it again") from e

    def _bad(self, fault: str, advice: str = "pack it again from the extension's folder") -> BuildError:
        return BuildError("bad-archive", f"{shown(self._path)} {fault}: {advice}.")


def _top_folder(path: Path, entries: Mapping[str, object]) -> str:
    if MANIFEST in entries:
        return ""
    tops = {name.partition("/")[0] for name in entries}
    if len(tops) == 1 and (top := f"{tops.pop()}/") + MANIFEST in entries:
        return top
    raise no_manifest_in_archive(path, entries)


def _is_absolute(name: str) -> bool:
    return re.match(r"/|[A-Za-z]:/", name) is not None


def _check_link(name: str, target: str) -> None:
    target = target.replace("\\", "/")
    reached = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
    if _is_absolute(target) or reached.partition("/")[0] == "..":
        raise _leaves(f"link {shown(name)}")


def _is_secret(name: str, read: Reader) -> bool:
    reason = exclusions.reason_for_name(PurePosixPath(name).name)
    return reason in (exclusions.SECRETS, exclusions.PRIVATE_KEY) or exclusions.is_private_key(name, read())


def _leaves(what: str) -> BuildError:
    return BuildError("unsafe-path", f"The archive's {what} leaves the extension's folder: pack it again without that.")
