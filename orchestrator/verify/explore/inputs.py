"""What to type and press. The source only suggests inputs here: no verdict rests on these patterns."""

import re
from contextlib import suppress

from engines.keyboard import parse_key
from engines.page_controls import PageControl
from manifest_adapters.code import Code
from orchestrator.harness.passwords import MADE_UP_PASSWORD

EMAIL_ADDRESS = "reader@example.com"
_BY_KIND = {
    "email": EMAIL_ADDRESS,
    "url": "https://example.com/",
    "tel": "5550100",
    "password": MADE_UP_PASSWORD,
    "date": "2030-01-15",
    "time": "10:30",
    "datetime-local": "2030-01-15T10:30",
    "month": "2030-01",
    "week": "2030-W03",
    "color": "#336699",
}
_BY_HINT = {
    r"e-?mail": _BY_KIND["email"],
    r"url|link|address|https?:": _BY_KIND["url"],
    r"site|domain|host": "example.com",
    r"json": "{}",
    r"colou?r": _BY_KIND["color"],
    r"number|count|amount|minute|second|hour|delay|period|interval|size|width|height|limit|port\b|\bid\b": "3",
}
WORD = "example"

_COMPARED_KEY = re.compile(r"""\.(?:key|code)(?:\.to\w+Case\(\))?\s*[!=]==?\s*["'`]([^"'`]{1,12})["'`]""")
_COMPARED_NUMBER = re.compile(r"\.(?:keyCode|which)\s*[!=]==?\s*(\d+)")
_SWITCH_ON_KEY = re.compile(r"switch\s*\([\w.]+\.(?:key|code|keyCode|which)\b")
_CASE = re.compile(r"""case\s*(?:["']([^"']{1,12})["']|(\d+))\s*:""")
_HELD = re.compile(r"(?<![!\w.])[\w$]+\.(ctrl|alt|shift)Key")
_NUMBERED = {8: "Backspace", 9: "Tab", 13: "Enter", 27: "Escape", 32: "Space", 37: "Left", 38: "Up", 39: "Right",
             40: "Down", 46: "Delete"}  # fmt: skip
# The browser itself would quit, close a tab, or open a window or a dialog.
_BROWSERS_OWN = re.compile(r"F\d+$|\+F\d+$|Ctrl\+(Shift\+)?([bhijnopqrstuw]|Tab|Delete)$|Alt\+(Left|Right|Home)$", re.I)
_USUAL_KEYS = ("ArrowDown", "Enter", "Escape")
_MOST_KEYS = 12
# A row of a table of shortcuts: `"gg": "scrollToTop"`, or `key: 83`.
_MAPPED_KEY = re.compile(r"""[{,\s]["']([a-zA-Z/?^<>\[\]]{1,2})["']\s*:\s*["'][a-zA-Z]""")
_NAMED_KEY = re.compile(r"""\b(?:key|keyCode|code)["']?\s*:\s*(?:(\d\d)\b|["'](Key[A-Z]|[a-z])["'])""")
_FEWEST_IN_A_TABLE, _MOST_SHORTCUTS = 4, 60


def fitting_value(field: PageControl) -> str:
    if field.choices:
        return field.choices[0]
    if field.kind in _BY_KIND:
        return _BY_KIND[field.kind]
    # What the author put there shows what the field takes.
    if re.fullmatch(r"[\d.]+|[\[{].*|\w+://.*", field.value, re.DOTALL):
        return field.value[:200] if len(field.value) <= 200 else WORD
    return next((value for sign, value in _BY_HINT.items() if re.search(sign, field.hint, re.I)), WORD)


def takes_free_text(field: PageControl) -> bool:
    return fitting_value(field) == WORD


def keys_sought(code: Code) -> tuple[str, ...]:
    """Those that the scripts compare a keyboard event with, and a few that most pages take."""
    found: dict[str, None] = {}
    for path in code.mentioning("keydown", "keyup", "keypress", "onKey").paths:
        text = code.files[path].decode(errors="replace")
        for match in (*_COMPARED_KEY.finditer(text), *_COMPARED_NUMBER.finditer(text)):
            nearby = text[max(match.start() - 80, 0) : match.end() + 80]
            statement = next(part for part in re.split(r"[;{}]", nearby) if match[0] in part or match[1] in ";{}")
            held = dict.fromkeys(f"{name.title()}+" for name in _HELD.findall(statement))
            found["".join(held) + _key_name(match[1], is_number=match.re is _COMPARED_NUMBER)] = None
        for switch in _SWITCH_ON_KEY.finditer(text):
            cases = _CASE.findall(text, switch.end(), switch.end() + 1500)
            found |= dict.fromkeys(_key_name(name or number, is_number=not name) for name, number in cases)
    return tuple(filter(_can_be_pressed, dict.fromkeys([*list(found)[:_MOST_KEYS], *_USUAL_KEYS])))


def shortcuts_in_tables(code: Code) -> tuple[str, ...]:
    """Each is one key, or two in a row."""
    found: dict[str, None] = {}
    for path in code.paths:
        text = code.files[path].decode(errors="replace")
        named = (_key_name(number or name, is_number=bool(number)) for number, name in _NAMED_KEY.findall(text))
        for table in (dict.fromkeys(map(" ".join, _MAPPED_KEY.findall(text))), dict.fromkeys(filter(None, named))):
            # A table of two letters each is one of languages or countries.
            found |= table if sum(len(keys) == 1 for keys in table) >= _FEWEST_IN_A_TABLE else {}
    return tuple(found)[:_MOST_SHORTCUTS]


def _key_name(written: str, *, is_number: bool) -> str:
    if is_number:
        number = int(written)
        return _NUMBERED.get(number, chr(number).lower() if 48 <= number <= 90 else "")
    named = re.fullmatch(r"Key([A-Z])|Digit(\d)", written)
    return (named[1] or named[2]).lower() if named else written.replace(" ", "Space")


def _can_be_pressed(written: str) -> bool:
    with suppress(ValueError):
        return bool(written and parse_key(written) and not _BROWSERS_OWN.search(written))
    return False
