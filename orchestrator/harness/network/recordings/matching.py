"""Which recorded requests are most like a new one. Times, counters and random ids make few the very same."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl

# GraphQL, JSON-RPC and MediaWiki send every question to one address. The answer to another would only mislead.
_NAMES_OF_QUESTIONS = ("operationName", "method", "action")

Field = tuple[str, str]


@dataclass(frozen=True)
class Asked:
    """The fields of a request's query and body."""

    fields: frozenset[Field]

    @classmethod
    def of(cls, query: str, body: str = "", byte_range: str = "") -> "Asked":
        fields = [*parse_qsl(query, keep_blank_values=True), *_fields_of_body(body)]
        return cls(frozenset([*fields, ("range", byte_range)] if byte_range else fields))

    def likeness(self, other: "Asked") -> tuple[int, int, int] | None:
        """The greater, the more alike. None if they ask different questions."""
        ours, theirs = dict(self.fields), dict(other.fields)
        if any(name in ours and name in theirs and ours[name] != theirs[name] for name in _NAMES_OF_QUESTIONS):
            return None
        return len(self.fields & other.fields), len(ours.keys() & theirs.keys()), -len(self.fields ^ other.fields)


def _fields_of_body(body: str) -> list[Field]:
    with suppress(ValueError, RecursionError):
        return list(_leaves(json.loads(body), ""))
    return parse_qsl(body, keep_blank_values=True)


def _leaves(value: object, name: str) -> Iterator[Field]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{name}.{key}" if name else key)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, name)
    else:
        yield name, str(value)
