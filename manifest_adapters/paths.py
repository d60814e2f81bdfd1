"""From what a manifest or script writes to a path inside the extension."""

import posixpath
import re
from collections.abc import Iterable
from itertools import count
from urllib.parse import unquote

_REMOTE = re.compile(r"\s*([a-z][a-z0-9+.-]+:|//)", re.IGNORECASE)


def is_remote(url: str) -> bool:
    return _REMOTE.match(url) is not None


def file_path(written: str) -> str:
    """Normalised, with no leading slash. It starts with `..` when it climbs out, and is empty for the root."""
    path = posixpath.normpath(written.replace("\\", "/").lstrip("/"))
    return "" if path == "." else path


def split_url(url: str) -> tuple[str, str]:
    """A relative URL's path, and its query and fragment."""
    path = re.split(r"[?#]", url, maxsplit=1)[0]
    return path, url[len(path) :]


def url_path(url: str) -> str:
    """The file that a URL relative to the extension's root names."""
    return file_path(unquote(split_url(url.strip())[0]))


def free_name(stem: str, paths: Iterable[str], suffix: str = "") -> str:
    """A name for the package's top level that none of its files or folders has."""
    used = {path.partition("/")[0].lower() for path in paths}
    names = (f"{stem}{suffix}" if number == 1 else f"{stem}-{number}{suffix}" for number in count(1))
    return next(name for name in names if name not in used)
