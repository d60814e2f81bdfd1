"""Accessibility trees in one vocabulary: ARIA's roles, with Chromium's names for the three that ARIA lacks."""

from collections.abc import Iterator
from dataclasses import dataclass, field

STATES = ("checked", "disabled", "expanded", "collapsed", "selected", "pressed", "focused", "required", "readonly")

ROOT = "RootWebArea"
TEXT = "StaticText"

_TAKES_A_VALUE = {"textbox", "searchbox", "combobox", "spinbutton", "slider", "progressbar", "meter"}
_HAS_NO_CHILDREN = {"textbox", "searchbox", "spinbutton", "slider", "progressbar", "meter", "image", "separator", TEXT}
# The browsers name these from their content or not, as each sees fit. Their children say the same either way.
_NAMED_BY_CONTENT = {"row", "listitem", "paragraph", "caption", "term", "definition", "figure"}
# Any other role only groups or styles its children, and the browsers differ over which of those they keep.
_KEPT = {
    *_TAKES_A_VALUE, *_HAS_NO_CHILDREN, *_NAMED_BY_CONTENT, ROOT, "Iframe",
    "alert", "alertdialog", "application", "article", "banner", "blockquote", "button", "cell", "checkbox",
    "columnheader", "complementary", "contentinfo", "dialog", "feed", "form", "grid", "gridcell", "group", "heading",
    "link", "list", "listbox", "log", "main", "menu", "menubar", "menuitem", "menuitemcheckbox", "menuitemradio",
    "navigation", "note", "option", "radio", "radiogroup", "region", "rowheader", "search", "status", "switch", "tab",
    "table", "tablist", "tabpanel", "timer", "toolbar", "tooltip", "tree", "treegrid", "treeitem",
}  # fmt: skip
_KEPT_ONLY_WITH_A_NAME = {"form", "region", "group"}
_INLINE = {"link", "strong", "emphasis", "code", "mark", "time", "insertion", "deletion", "subscript", "superscript"}


@dataclass(frozen=True)
class Node:
    """As a browser gives it. `ref` is how that browser finds the node again."""

    role: str
    name: str = ""
    ref: str = ""
    value: str | None = None
    level: int | None = None
    states: frozenset[str] = frozenset()
    children: list["Node"] = field(default_factory=list)


@dataclass(frozen=True)
class Row:
    depth: int
    role: str
    name: str
    ref: str
    value: str | None
    level: int | None
    states: tuple[str, ...]


def rows_of(node: Node, depth: int = 0) -> Iterator[Row]:
    name = "" if node.role in _NAMED_BY_CONTENT else _tidy(node.name)
    if node.role not in _KEPT or (not name and node.role in (TEXT, *_KEPT_ONLY_WITH_A_NAME)):
        for child in node.children:
            yield from rows_of(child, depth)
        return
    below = (
        [] if node.role in _HAS_NO_CHILDREN else [row for child in node.children for row in rows_of(child, depth + 1)]
    )
    if all(row.role == TEXT for row in below) and "".join(row.name for row in below).replace(" ", "") == name.replace(
        " ", ""
    ):
        below = []
    below = [row for index, row in enumerate(below) if not _repeats_a_neighbour(below, index)]
    if node.role == "paragraph" and not below:
        return
    value = (node.value or "") if node.role in _TAKES_A_VALUE else None
    level = node.level if node.role in ("heading", "treeitem") else None
    yield Row(depth, node.role, name, node.ref, value, level, _states(node))
    yield from below


def text_of(node: Node) -> str:
    """What the tree holds as text, which leaves out the values of fields and the names that only describe."""
    if node.role == TEXT:
        return node.name
    inside = "" if node.role in _TAKES_A_VALUE else "".join(map(text_of, node.children))
    return inside if node.role in _INLINE else f"\n{inside}\n"


def _repeats_a_neighbour(rows: list[Row], index: int) -> bool:
    """Chromium folds the label of a box to tick into that box. Firefox has it twice."""
    row = rows[index]
    neighbours = rows[max(index - 1, 0) : index + 2]
    return row.role == TEXT and any(
        other.role in ("checkbox", "radio") and other.name == row.name for other in neighbours
    )


def _states(node: Node) -> tuple[str, ...]:
    if node.role in (ROOT, "Iframe", TEXT):
        return ()
    # Firefox calls whatever cannot be edited read-only.
    meaningless = () if node.role in ("textbox", "searchbox", "spinbutton") else ("readonly",)
    return tuple(state for state in STATES if state in node.states and state not in meaningless)


def _tidy(text: str) -> str:
    return " ".join(text.split())
