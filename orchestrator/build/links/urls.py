"""From a URL that a file holds to a path in the package."""

import posixpath
from functools import lru_cache
from urllib.parse import unquote

from manifest_adapters.paths import is_remote, split_url


@lru_cache(maxsize=1 << 15)
def target_of(url: str, holder: str) -> str | None:
    """As in a browser, `..` stops at the root. None for another origin, and for the holder itself."""
    path = unquote(split_url(url.strip())[0]).replace("\\", "/")
    if not path or is_remote(url):
        return None
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(holder), path)).lstrip("/")
