"""Passwords that were typed, kept out of what we show even when a page copies them elsewhere."""

import json
from typing import Any

from orchestrator.words import quote_word

BULLET = "•"
# What exploring types. It is nobody's secret, and its steps need it.
MADE_UP_PASSWORD = "correct-horse-9"

# Anything shorter is in every other word, and its field shows bullets anyway.
_SHORTEST = 4
# Bullets in `type="password"` would break selectors, and tell everyone what the password is.
_STRUCTURE = ("tag", "type", "id", "name", "class", "for", "autocomplete")


class Passwords:
    def __init__(self) -> None:
        self.typed: set[str] = set()
        self._spellings: set[str] = set()

    def add(self, password: str) -> None:
        if len(password := password.strip()) >= _SHORTEST and password != MADE_UP_PASSWORD:
            # As it stands in JSON, in a scenario's line, and in both at once.
            as_json = json.dumps(password, ensure_ascii=False)[1:-1]
            quoted = (quote_word(f" {text} ").removeprefix("$")[2:-2] for text in (password, as_json))
            self.typed.add(password)
            self._spellings |= {password, as_json, *quoted}

    def hide(self, value: Any) -> Any:
        """`value` is text, or JSON that holds text."""
        if isinstance(value, str):
            for password in sorted(self._spellings, key=len, reverse=True):
                value = value.replace(password, BULLET * len(password))
        elif isinstance(value, list):
            return [self.hide(item) for item in value]
        elif isinstance(value, dict):
            return {key: item if key in _STRUCTURE else self.hide(item) for key, item in value.items()}
        return value
