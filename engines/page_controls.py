"""The elements of a page that a user can use, as `js/page-controls.js` lists them."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

WHOLE_PAGE = "body"
_WHOLE_PAGE_KEY = (WHOLE_PAGE, "", False)


@dataclass(frozen=True)
class PageControl:
    """`selector` is empty for one that only its text can name. `WHOLE_PAGE` has the window's listeners too."""

    selector: str
    tag: str
    kind: str
    """`button`, `link`, `select`, `editable`, `other`, or an input's type."""
    path: str = ""
    """Unlike the selector, it stays as it is when the page gains other elements."""
    label: str = ""
    hint: str = ""
    """Its id, name, placeholder and label, which tell what it is for."""
    events: tuple[str, ...] = ()
    extension_events: tuple[str, ...] = ()
    """Those of `events` that a content script listens for, and not only the web page."""
    value: str = ""
    """A field's text, a drop-down's option, or what a radio button stands for."""
    choices: tuple[str, ...] = ()
    """A drop-down's other options, or values within a field's limits."""
    href: str = ""
    in_form: bool = False
    in_frame: bool = False
    listeners: str = ""
    """Equal for two controls whose listeners for a user's events are the same functions of the source.

    It is the same from run to run in one engine, and empty if there are none.
    """
    listener_copies: int = 0
    """The most times that it has one of those functions."""
    is_wired: bool = True
    """False for a button that no listener, on it or around it, hears, and that does nothing by itself."""
    covered: bool = False
    """Another element lies over it wherever the user scrolls, or it is inert."""
    unlisted: int = 0
    """For `WHOLE_PAGE`: how many controls the limit on their number has left out."""
    checked: bool | None = None
    """For a box, a radio button, and an element with `aria-checked`."""
    name: str = ""
    role: str = ""
    limits: tuple[str, ...] = ()
    """The `min`, `max` and `step` of a number or a slider."""
    invalid: bool = False


def merged(listings: Iterable[Mapping[str, Any]]) -> list[PageControl]:
    """A document may be listed several times, each with the listeners of another world."""
    rows: dict[tuple[str, str, bool], list[Mapping[str, Any]]] = {}
    unlisted: dict[str, int] = {}
    for listing in listings:
        unlisted[listing["document"]] = max(listing["unlisted"], unlisted.get(listing["document"], 0))
        for row in listing["controls"]:
            rows.setdefault((row["selector"], row.get("label", ""), row.get("in_frame", False)), []).append(row)
    return [_control(same, sum(unlisted.values()) if key == _WHOLE_PAGE_KEY else 0) for key, same in rows.items()]


def _control(rows: list[Mapping[str, Any]], unlisted: int) -> PageControl:
    events, listeners = (sorted({one for row in rows for one in row[name]}) for name in ("events", "listeners"))
    digest = hashlib.sha256(ascii(listeners).encode()).hexdigest()[:12] if listeners else ""
    lists = {name: tuple(rows[0].get(name, ())) for name in ("choices", "limits")}
    copies = (count for row in rows for one, count in Counter(row["listeners"]).items() if one != "native")
    joined = {"events": tuple(events), "listeners": digest, "listener_copies": max(copies, default=0), **lists}
    joined["extension_events"] = tuple(sorted({one for row in rows for one in row.get("extension_events", ())}))
    joined["is_wired"] = any(row.get("is_wired", True) for row in rows)
    return PageControl(**{**rows[0], **joined}, unlisted=unlisted)
