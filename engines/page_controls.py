"""The elements of a page that a user can use, as `js/page-controls.js` lists them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

WHOLE_PAGE = "body"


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
    value: str = ""
    choices: tuple[str, ...] = ()
    """A drop-down's other options, or values within a field's limits."""
    href: str = ""
    in_form: bool = False
    in_frame: bool = False


def merged(listings: Iterable[Iterable[Mapping[str, Any]]]) -> list[PageControl]:
    found: dict[tuple[str, str, bool], PageControl] = {}
    for row in (row for listing in listings for row in listing):
        fields: dict[str, Any] = {name: tuple(one) if isinstance(one, list) else one for name, one in row.items()}
        control = PageControl(**fields)
        key = control.selector, control.label, control.in_frame
        events = {*control.events, *found.get(key, control).events}
        found[key] = replace(found.get(key, control), events=tuple(sorted(events)))
    return list(found.values())
