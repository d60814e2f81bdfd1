"""Keys as a user writes them, such as `Alt+Shift+K`, on a US keyboard."""

import re
import string
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

_MODIFIERS = {"alt": "Alt", "option": "Alt", "ctrl": "Control", "control": "Control", "shift": "Shift",
              "meta": "Meta", "cmd": "Meta", "command": "Meta"}  # fmt: skip
_NAMED = {
    "Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
    "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Insert": 45, "Delete": 46,
    **{f"F{number}": 111 + number for number in range(1, 13)},
}  # fmt: skip
_ARROWS = ("Left", "Up", "Right", "Down")
_ALIASES = {
    "esc": "Escape", "return": "Enter", "del": "Delete", "ins": "Insert", "space": " ", "comma": ",", "period": ".",
    "plus": "+", **{name.lower(): name for name in _NAMED},
    **{form.format(way.lower()): f"Arrow{way}" for way in _ARROWS for form in ("{}", "{}arrow")},
}  # fmt: skip
# Each physical key: what it types without and with Shift, its `code`, and its `keyCode`.
_TYPING_KEYS = (
    *((letter, letter.upper(), f"Key{letter.upper()}", ord(letter.upper())) for letter in string.ascii_lowercase),
    *((digit, sign, f"Digit{digit}", ord(digit)) for digit, sign in zip(string.digits, ")!@#$%^&*(", strict=True)),
    (" ", " ", "Space", 32), (";", ":", "Semicolon", 186), ("=", "+", "Equal", 187), (",", "<", "Comma", 188),
    ("-", "_", "Minus", 189), (".", ">", "Period", 190), ("/", "?", "Slash", 191), ("`", "~", "Backquote", 192),
    ("[", "{", "BracketLeft", 219), ("\\", "|", "Backslash", 220), ("]", "}", "BracketRight", 221),
    ("'", '"', "Quote", 222),
)  # fmt: skip


@dataclass(frozen=True)
class Key:
    """As in a `KeyboardEvent`. `modifiers` are held while it is pressed."""

    key: str
    code: str
    key_code: int
    modifiers: tuple[str, ...] = ()


def parse_key(written: str) -> Key:
    """Raises `ValueError`, with a sentence for the user."""
    *held, last = re.split(r"\+(?=.)", written)
    if unknown := [name for name in held if name.lower() not in _MODIFIERS]:
        raise ValueError(f"{unknown[0]!r} is no modifier: use Ctrl, Alt, Shift or Meta.")
    modifiers = {_MODIFIERS[name.lower()] for name in held}
    name = _ALIASES.get(last.lower().replace(" ", ""), last)
    if name in _NAMED:
        return Key(name, name, _NAMED[name], tuple(sorted(modifiers)))
    # In `Ctrl+K` the capital is only how people write it.
    name = name.lower() if modifiers and name.isascii() else name
    for plain, shifted, code, key_code in _TYPING_KEYS:
        if name in (plain, shifted):
            modifiers |= {"Shift"} if name != plain else set()
            return Key(shifted if "Shift" in modifiers else plain, code, key_code, tuple(sorted(modifiers)))
    if len(name) == 1 and name.isprintable():
        return Key(name, "", 0, tuple(sorted(modifiers)))
    raise ValueError(f"{last!r} is no key. Part the keys with spaces, as in `g g`, `Enter` or `Alt+Shift+K`.")


def suggested_shortcut(command: Mapping[str, Any], platform: str = sys.platform) -> str:
    """From a manifest's command, for `parse_key`. On macOS its Ctrl is the Command key, and MacCtrl is Ctrl."""
    suggested = command.get("suggested_key", {})
    by_system = {"default": suggested} if isinstance(suggested, str) else suggested
    written = str(by_system.get("mac" if platform == "darwin" else "linux") or by_system.get("default", ""))
    on_mac = {"Ctrl": "Command", "MacCtrl": "Ctrl"} if platform == "darwin" else {}
    return "+".join(on_mac.get(name, name) for name in map(str.strip, written.split("+")))
