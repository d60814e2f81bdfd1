"""A file as the editor gets it, and the way back to disk. Only UTF-8 text is ever written."""

import hashlib
import mimetypes
import os
import stat
from base64 import b64encode
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from orchestrator.errors import Refusal
from orchestrator.text import shown
from orchestrator.web.line_endings import ending_name, with_endings_of, with_newlines
from orchestrator.web.paths import reach
from orchestrator.workspace.out import rewrite_source

LARGEST_TEXT = 2_000_000
LARGEST_IMAGE = 10_000_000


@dataclass(frozen=True)
class Document:
    """`version` is None when there is no such file. `about` is a text's format, or why the file cannot be edited."""

    kind: Literal["text", "image", "other", "missing"]
    version: str | None
    about: str
    text: str | None = None
    image: str | None = None


def data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def read_document(workspace: Path, name: str) -> Document:
    return _read(reach(workspace, name))[0]


def save_document(workspace: Path, name: str, text: str, version: str | None) -> Document:
    """Refuses unless the file is still at the `version` that the edit began from."""
    path = reach(workspace, name)
    before, original = _read(path)
    if before.version != version:
        raise Refusal("clash", f"{shown(name)} has changed on disk since you began to edit it.")
    if before.kind not in ("text", "missing"):
        raise Refusal("cannot-write", f"{shown(name)} cannot be saved as text. {before.about}")
    try:
        body = with_endings_of(original.decode("utf-8-sig"), text).encode()
    except UnicodeEncodeError:
        raise Refusal("cannot-write", f"{shown(name)} holds half of a character: remove it.") from None
    content = (BOM_UTF8 if original.startswith(BOM_UTF8) else b"") + body
    if len(content) > LARGEST_TEXT:
        raise Refusal("limit-exceeded", f"{shown(name)} is over the editor's limit of {_size(LARGEST_TEXT)}.")
    if before.version and not (os.access(path, os.W_OK) and path.stat().st_mode & stat.S_IWUSR):
        raise Refusal("cannot-write", f"{shown(name)} is read-only: change its permissions, and save again.")
    try:
        rewrite_source(path, content)
    except OSError as error:
        raise Refusal("cannot-write", f"{shown(name)} cannot be written: {error.strerror}.") from error
    return _described(path, content)


def _read(path: Path) -> tuple[Document, bytes]:
    try:
        info = path.lstat()
        if not stat.S_ISREG(info.st_mode):
            return Document("other", "special", "It is not an ordinary file."), b""
        if info.st_size > (LARGEST_IMAGE if _image_type(path) else LARGEST_TEXT):
            return Document("other", f"{info.st_size} {info.st_mtime_ns}", _too_large(info.st_size)), b""
        content = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return Document("missing", None, "There is no such file."), b""
    except OSError as error:
        return Document("other", "unreadable", f"It cannot be read: {error.strerror}."), b""
    return _described(path, content), content


def _described(path: Path, content: bytes) -> Document:
    version, size = hashlib.sha256(content).hexdigest(), _size(len(content))
    if media_type := _image_type(path):
        return Document("image", version, f"An image of {size}.", image=data_url(media_type, content))
    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return Document("other", version, f"UTF-16 text of {size}. Save it as UTF-8 to edit it here.")
    if b"\0" in content:
        return Document("other", version, f"A binary file of {size}.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return Document("other", version, f"A file of {size} that is not UTF-8 text. Save it as UTF-8 to edit it here.")
    encoding = "UTF-8 with BOM" if content.startswith(BOM_UTF8) else "UTF-8"
    return Document("text", version, f"{encoding}, {ending_name(text)}", with_newlines(text))


def _image_type(path: Path) -> str | None:
    """An SVG is text, and is edited as such."""
    media_type = mimetypes.types_map.get(path.suffix.lower(), "image/webp" if path.suffix == ".webp" else "")
    return media_type if media_type.startswith("image/") and "svg" not in media_type else None


def _too_large(size: int) -> str:
    return f"A file of {_size(size)}, which is over the editor's limit of {_size(LARGEST_TEXT)}."


def _size(count: int) -> str:
    if count < 1000:
        return f"{count} bytes"
    return f"{count / 1e3:.0f} kB" if count < 1e6 else f"{round(count / 1e6, 1):g} MB"
