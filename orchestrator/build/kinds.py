"""What a file is, going by its name."""

import re
from functools import lru_cache

from manifest_adapters.records import MANIFEST_FILE

SCRIPTS = (".js", ".mjs", ".cjs")
PAGES = (".html", ".htm", ".xhtml")
SCRIPT_SOURCES = (".ts", ".tsx", ".jsx", ".mts", ".cts")
STYLE_SOURCES = (".scss", ".sass")
SOURCES = SCRIPT_SOURCES + STYLE_SOURCES
STYLES = (".css", *STYLE_SOURCES)
FONTS_AND_IMAGES = (
    *(".ttf", ".ttc", ".otf", ".woff", ".woff2", ".eot"),
    *(".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".ico", ".bmp"),
)
MEDIA = (*FONTS_AND_IMAGES, ".mp3", ".ogg", ".wav", ".m4a", ".opus", ".mp4", ".webm")

_CODE = (*SCRIPTS, *PAGES, ".css", ".wasm")
_FOR_DEVELOPMENT = re.compile(
    r"(^|/)(__\w+__|tests?|specs?|e2e|cypress|coverage|\.[^/]+)/"
    r"|[._-](test|spec|stories|bench|config|setup)\.\w+$|\.d\.[cm]?ts$|(^|/)(\.|setupTests\.)[^/]*$"
)


@lru_cache(maxsize=1 << 15)
def is_code(name: str) -> bool:
    return name == MANIFEST_FILE or name.lower().endswith(_CODE)


def is_for_development(name: str) -> bool:
    return _FOR_DEVELOPMENT.search(name) is not None


def suffix_of(name: str) -> str:
    _, dot, suffix = name.rpartition("/")[2].rpartition(".")
    return dot + suffix if dot else ""


def stem_of(name: str) -> str:
    """The whole path without its suffix."""
    return name.removesuffix(suffix_of(name))
