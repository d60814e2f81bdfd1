"""A page's styles and the copies of its elements, as `js/page-looks.js` gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class StyledElement:
    """`selector` finds it first, or is empty. `values` are the computed ones."""

    selector: str
    values: Mapping[str, str]


@dataclass(frozen=True)
class StyleRule:
    """`file` is empty for a `<style>` element's. `names` are its selector's classes and ids, each with its sign."""

    file: str
    selector: str
    names: tuple[str, ...] = ()
    matched: tuple[str, ...] = ()
    """The paths of the elements."""
    properties: tuple[str, ...] = ()
    """Those that it sets, of those that were asked for."""
    is_important: bool = False


@dataclass(frozen=True)
class PageStyles:
    """An element's path is its ancestors' tags and its own tag, id and classes, so added elements leave it as it is."""

    elements: Mapping[str, StyledElement]
    rules: tuple[StyleRule, ...] = ()

    @classmethod
    def from_json(cls, found: Mapping[str, Any], properties: Sequence[str]) -> "PageStyles":
        elements = {
            row["path"]: StyledElement(row["selector"], dict(zip(properties, row["values"], strict=True)))
            for row in found["elements"]
        }
        rules = (
            StyleRule(
                row["file"],
                row["selector"],
                tuple(row["names"]),
                tuple(row["matched"]),
                tuple(row["properties"]),
                row["important"],
            )
            for row in found["rules"]
        )
        return cls(elements, tuple(rules))


@dataclass(frozen=True)
class Copies:
    """The elements on show that have one kind, one kind of parent and one text. A kind is a tag, id and classes."""

    kind: str
    parent: str
    text: str
    count: int
    selector: str
    matches: int
    """How many elements on show `selector` matches, whatever their text."""
    is_row: bool = False
    """Of a list or a table."""
    has_field: bool = False
    """It is or holds a place for a longer text."""
