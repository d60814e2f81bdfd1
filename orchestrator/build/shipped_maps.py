"""The source maps that a project's own bundler left in or beside its scripts, and the files that they name."""

import base64
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from orchestrator.build.blobs import Blob
from orchestrator.build.limits import MAX_BYTES
from orchestrator.build.links.urls import target_of
from orchestrator.build.source import Source
from orchestrator.build.source_maps import SourceMap

_MAP_COMMENT = re.compile(rb"//[#@]\s*sourceMappingURL=([^\s\"'`]+)\s*\Z")
# Such as webpack://NAME/, whose NAME is that of an npm package.
_FROM_THE_PROJECT = re.compile(r"(?!file:|https?:)[\w-]+://(?:@[^/]*/)?[^/]*/(?:\[project\]/)?|/__parcel_source_root/")
_WEBPACKS_OWN = re.compile(r"webpack/|\(webpack\)|external |ignored\||multi |\[turbopack\]")
_NO_FILE = re.compile(r"[\0<]|(^|/)(virtual:|vite/(preload-helper|modulepreload-polyfill))|^(https?|data):")


def shipped_map(script: str, blobs: Mapping[str, Blob], source: Source) -> SourceMap | None:
    if script not in blobs:
        return None
    link = blobs[script].fact(_link_in)
    if isinstance(link, Blob):
        return SourceMap(link, partial(_source_name, source, script))
    for holder in filter(None, (target_of(link, script), f"{script}.map")):
        if blob := blobs.get(holder) or _left_out(source, holder):
            return SourceMap(blob, partial(_source_name, source, holder))
    return None


def _left_out(source: Source, name: str) -> Blob | None:
    """A map that is kept out of the package still tells where the code was written."""
    folder = (source.root / source.top).resolve()
    with suppress(OSError, ValueError):
        path = (folder / name).resolve()
        if (
            path.suffix == ".map"
            and path.is_relative_to(folder)
            and path.is_file()
            and path.stat().st_size <= MAX_BYTES
        ):
            return Blob.of(path.read_bytes())
    return None


def _link_in(code: bytes) -> str | Blob:
    """The map's URL, or the map itself."""
    url = _map_url(code)
    if not url.startswith(b"data:"):
        return url.decode(errors="replace")
    header, _, body = url.partition(b",")
    try:
        return Blob.of(
            base64.b64decode(unquote_to_bytes(body)) if header.endswith(b"base64") else unquote_to_bytes(body)
        )
    except ValueError:
        return ""


def _map_url(code: bytes) -> bytes:
    """Only comments may follow it, such as a debugId. On its own line, code may come before it."""
    end = len(code)
    while end > 0:
        start = code.rfind(b"\n", 0, end) + 1
        line = code[start:end].strip()
        if (mark := line.rfind(b"sourceMappingURL=")) >= 0 and (
            found := _MAP_COMMENT.match(line, max(line.rfind(b"//", 0, mark), 0))
        ):
            return found[1]
        if line and not line.startswith(b"//"):
            break
        end = start - 1
    return b""


def _source_name(source: Source, holder: str, url: str) -> str | None:
    """From the manifest's folder. None for a bundler's own code, and for whatever else is no file."""
    if _NO_FILE.search(url):
        return None
    folder = os.path.realpath(source.root / source.top)
    project = (
        os.path.relpath(source.built_by.resolve(), folder) if source.built_by else "../" * source.prefix.count("/")
    )
    if scheme := _FROM_THE_PROJECT.match(url):
        path = url[scheme.end() :].partition("?")[0]
        if _WEBPACKS_OWN.match(path):
            return None
        readings = [posixpath.join(base, path) for base in _bases(project)]
    elif (path := unquote(url.removeprefix("file://").partition("?")[0])).startswith("/"):
        if not source.is_archive and os.path.lexists(path):
            return os.path.relpath(os.path.realpath(path), folder)
        # It was built elsewhere, or its paths count from a server's root.
        parts = path.strip("/").split("/")
        readings = [posixpath.join(project, *parts[start:]) for start in range(min(len(parts), 32))]
    else:
        # The standard reads it from the map's folder. Some tools write it from the project's.
        readings = [posixpath.join(base, path) for base in (posixpath.dirname(holder), project)]
    names = list(map(posixpath.normpath, readings))
    on_disk = (name for name in names if not source.is_archive and os.path.lexists(Path(folder, name)))
    return next(on_disk, names[0])


def _bases(project: str) -> Iterator[str]:
    """webpack counts from its `context`, which the map does not name. That is mostly the project's folder."""
    yield project
    yield from (posixpath.join(project, folder) for folder in ("src", "source", "app"))
    yield from (posixpath.join(project, "../" * levels) for levels in range(1, 6))
