"""Words and script elements that `js/page-words.js` has found in a page."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class FoundWord:
    word: str
    before: str = ""
    after: str = ""
    part: str = "text"
    """`text`, `value`, `document title`, or an attribute's name."""
    element: str = ""
    is_alone: bool = False
    """Its own piece of text has no other word, whatever else its paragraph has."""
    is_code: bool = False


@dataclass(frozen=True)
class FoundScript:
    """`element` is the one that holds it."""

    type: str
    element: str


@dataclass(frozen=True)
class PageWords:
    url: str
    found: tuple[FoundWord, ...]
    scripts: tuple[FoundScript, ...]
    has_bold_text: bool

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "PageWords":
        found, scripts = (FoundWord(**one) for one in given["found"]), (FoundScript(**one) for one in given["scripts"])
        return cls(given["url"], tuple(found), tuple(scripts), given["hasBoldText"])
