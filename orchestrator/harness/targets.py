"""Targets that last from run to run: `text=Add one`, and `role=button[name="Add one"]`.

They are sought in the browser's accessibility tree, which goes through frames and closed shadow roots.
"""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from engines.errors import NoMatch
from engines.page import Locator, Page
from engines.snapshot import ROOT, TEXT, Node, rows_of
from orchestrator.errors import UsageError

_ROLE = re.compile(r"""role=([a-zA-Z]+)(?:\[name=(?:("(?:\\.|[^"\\])*")|'([^']*)'|([^"'].*))\])?""", re.DOTALL)
# Chromium leaves the text of a box's label out of its tree.
_NAMED_BY_THEIR_TEXT = ("button", "checkbox", "radio")
_NEAREST_NAMED = 3
_LONGEST_NAME = 60


def check_target(target: str | None) -> None:
    if target and target.startswith("role="):
        _role_and_name(target)
    elif target and target.strip() == "text=":
        raise UsageError("bad-arguments", "text= needs the text to look for, as in `text=Add one`.")


async def find(page: Page, target: str, *, suggest: bool) -> Locator:
    """Raises `NoMatch`. With `suggest`, that names the nearest targets, which costs a snapshot."""
    is_selector = not target.startswith(("text=", "role="))
    if is_selector and not await page.lacks(target):
        return Locator(selector=target)
    tree = await page.snapshot()
    if is_selector:
        for frame in frames_in(tree):
            if await page.matches(locator := Locator(target, frame)):
                return locator
    elif node := _by_role(tree, *_role_and_name(target)) if target.startswith("role=") else _by_text(tree, target[5:]):
        return Locator(ref=node.ref, uid=target)
    nearest = f" Nearest: {', '.join(found)}." if suggest and (found := _nearest(tree, target)) else ""
    raise NoMatch(f"Nothing matches {target}. See what is there with `preview-describe`.{nearest}")


async def count_of(page: Page, target: str) -> int:
    """Of those on show, for a selector or a role. A role's name must be the whole name."""
    if not target.startswith("role="):
        return await page.count_shown(target)
    role, name = _role_and_name(target)
    nodes = (node for node in _nodes(await page.snapshot()) if node.role == role)
    return sum(name is None or node.name.split() == name.split() for node in nodes)


def frames_in(tree: Node, title: str | None = None) -> list[str]:
    """The `ref` of each frame's document."""
    frames = (node for node in _nodes(tree) if node.role == "Iframe" and title in (None, node.name))
    return [child.ref for frame in frames for child in frame.children if child.ref]


def _role_and_name(target: str) -> tuple[str, str | None]:
    found = _ROLE.fullmatch(target.strip())
    try:
        name = found and (json.loads(found[2]) if found[2] else found[3] or found[4])
    except ValueError:
        found = None
    if not found:
        raise UsageError("bad-arguments", f'{target} cannot be read. Write it as role=button[name="Add one"].')
    return {"img": "image"}.get(found[1], found[1]), name or None


def _nodes(node: Node) -> Iterator[Node]:
    """In the document's order, but each after those inside it."""
    for child in node.children:
        yield from _nodes(child)
    yield node


def _best(named: list[tuple[str, Node]], wanted: str) -> Node | None:
    """The first whose whole name it is, else the first that holds it as whole words, in any case."""
    words = " ".join(wanted.split())
    within = re.compile(rf"(?<!\w){re.escape(words)}(?!\w)", re.IGNORECASE)
    tidy = [(" ".join(name.split()), node) for name, node in named if node.ref]
    whole = (node for name, node in tidy if name == words)
    return next(whole, None) or next((node for name, node in tidy if within.search(name)), None)


def _by_role(tree: Node, role: str, name: str | None) -> Node | None:
    nodes = [node for node in _nodes(tree) if node.role == role and node.ref]
    return _best([(node.name, node) for node in nodes], name) if name else next(iter(nodes), None)


def _by_text(tree: Node, text: str) -> Node | None:
    texts: dict[int, str] = {}
    for node in _nodes(tree):
        inside = node.name if node.role == TEXT else "".join(texts[id(child)] for child in node.children)
        texts[id(node)] = inside or (node.name if node.role in _NAMED_BY_THEIR_TEXT else "")
    unquoted = text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text
    return _best([(texts[id(node)], node) for node in _nodes(tree) if node.role != ROOT], unquoted)


def _nearest(tree: Node, target: str) -> list[str]:
    sought = re.sub(r"^(text|role)=|\[name=|\W", " ", target).lower().strip()
    known = {
        f"text={row.name}"
        if row.role == TEXT
        else f"role={row.role}[name={json.dumps(row.name, ensure_ascii=False)}]": row
        for row in rows_of(tree)
        if row.role != ROOT and 0 < len(row.name) <= _LONGEST_NAME
    }
    likeness = {one: SequenceMatcher(None, sought, row.name.lower()).ratio() for one, row in known.items()}
    return sorted(known, key=likeness.__getitem__, reverse=True)[:_NEAREST_NAMED]
