"""A drop-down's list, a picker and the dialog for a file are windows of the system's, which no picture shows.

So the page asks the user itself, and these say what it is to ask.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

PICKERS = ("color", "date", "datetime-local", "month", "week", "time", "range")


@dataclass(frozen=True)
class Choice:
    """`target` is to be given `value`. With no value, it is to be clicked."""

    label: str
    target: str
    value: str | None
    group: str = ""
    is_current: bool = False
    is_disabled: bool = False


@dataclass(frozen=True)
class Question:
    """`kind` is `select`, `file`, or one of `PICKERS`, whose present `value` and `limits` are given."""

    kind: str
    target: str
    label: str = ""
    choices: tuple[Choice, ...] = ()
    value: str = ""
    limits: tuple[str, ...] = ()


def options_of(select: Mapping[str, Any], target: str) -> tuple[Choice, ...]:
    """`select` is the drop-down's `Page.tree`."""
    options = list(_options_in(select, target, None))
    first_named: dict[str, str] = {}
    for option, selector, _ in options:
        first_named = dict.fromkeys(_value_and_label(option), selector) | first_named
    choices = []
    for option, selector, group in options:
        value, label = _value_and_label(option)
        # `preview-type` takes the first option with such a value or label, which may be another.
        name = next((name for name in (value, label) if name and first_named[name] == selector), None)
        in_group = group["attributes"] if group else {}
        if "hidden" not in option["attributes"]:
            is_disabled = "disabled" in option["attributes"] or "disabled" in in_group
            aimed_at = selector if name is None else target
            choices.append(
                Choice(label, aimed_at, name, in_group.get("label", ""), value == select["value"], is_disabled)
            )
    return tuple(choices)


def _options_in(
    parent: Mapping[str, Any], selector: str, group: Mapping[str, Any] | None
) -> Iterator[tuple[Mapping[str, Any], str, Mapping[str, Any] | None]]:
    for number, child in enumerate(parent["children"], 1):
        own = f"{selector} > :nth-child({number})"
        if child["tag"] == "option":
            yield child, own, group
        elif child["tag"] == "optgroup":
            yield from _options_in(child, own, child)


def _value_and_label(option: Mapping[str, Any]) -> tuple[str, str]:
    return option["attributes"].get("value", option["text"]), option["attributes"].get("label") or option["text"]
