"""Reading a manifest in which any value may have the wrong type."""

from collections.abc import Iterator, Sequence
from typing import Any

from manifest_adapters.records import KeyPath


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def strings_in(value: object) -> tuple[str, ...]:
    return tuple(item for item in as_list(value) if isinstance(item, str))


def select(value: object, selector: str) -> list[tuple[KeyPath, Any]]:
    """The values at a dotted selector, in which `*` is each value of an object and `[]` each item of a list."""
    found: list[tuple[KeyPath, Any]] = [((), value)]
    for step in filter(None, selector.split(".")):
        found = [((*path, key), child) for path, parent in found for key, child in _children(parent, step)]
    return found


def objects_at(value: object, selector: str) -> list[tuple[KeyPath, dict[str, Any]]]:
    return [(path, found) for path, found in select(value, selector) if isinstance(found, dict)]


def strings_at(value: object, selector: str) -> list[tuple[KeyPath, str]]:
    return [(path, found) for path, found in select(value, selector) if isinstance(found, str)]


def spell(key_path: Sequence[str | int]) -> str:
    """A key path as messages show it: `content_scripts[0].matches`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in key_path).removeprefix(".")


def _children(parent: object, step: str) -> Iterator[tuple[str | int, Any]]:
    if step == "[]":
        yield from enumerate(as_list(parent))
    elif step == "*":
        yield from as_object(parent).items()
    elif step in as_object(parent):
        yield step, as_object(parent)[step]
