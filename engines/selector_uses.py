"""What an extension seeks in a web page, as `js/selector-calls.js` and `js/selector-search.js` report it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any
from urllib.parse import unquote

from engines.base import script
from engines.page import Page

Frame = tuple[str, int, int]
"""A packaged file, a line and a column."""

_FRAME = re.compile(r"[a-z]+-extension://[^/]+/([^?#]+?)(?:[?#].*)?:(\d+):(\d+)")


@dataclass(frozen=True)
class Traits:
    """Of an element. `names` are its id and its classes, each with its sign. `ancestors` start with its parent."""

    tag: str
    names: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    text: str = ""
    ancestors: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> "Traits":
        return cls(row["tag"], tuple(row["names"]), tuple(row["attributes"]), row["text"], tuple(row["ancestors"]))


@dataclass(frozen=True)
class Match:
    selector: str
    traits: Traits

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> "Match":
        return cls(row["selector"], Traits.from_json(row["traits"]))


def tracing_script() -> str:
    """Defines `traceSelectors`."""
    return script("engines", "element-traits.js") + script("engines", "selector-calls.js")


def frames_of(row: Mapping[str, Any]) -> list[Frame]:
    """The innermost first. A function that `executeScript` has sent as text has none."""
    return [(unquote(one[1]), int(one[2]), int(one[3])) for one in map(_FRAME.fullmatch, row["frames"]) if one]


async def matched_rules(page: Page, sheets: Sequence[str]) -> list[list[Match]]:
    """For each style sheet's text, the selectors that match in the page's top document."""
    return [list(map(Match.from_json, rows)) for rows in await _search(page, "matchedRules", sheets)]


async def nearest_elements(page: Page, lost: Sequence[Traits]) -> list[Match | None]:
    """For each, the element that is most like it, if any is like it at all."""
    return [row and Match.from_json(row) for row in await _search(page, "nearest", list(map(asdict, lost)))]


async def _search(page: Page, name: str, argument: object) -> Any:
    """Sent with each call, so that no other run has to install it."""
    source = "".join(script("engines", one) for one in ("element-traits.js", "page-selectors.js", "selector-search.js"))
    call = f"selectorSearch().{name}({json.dumps(argument)})"
    return json.loads(await page.evaluate(f"(() => {{{source}return JSON.stringify({call});}})()"))
