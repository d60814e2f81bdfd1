"""Values that users really give, and that code often mishandles. The markup in them carries a mark."""

import re
import zlib
from enum import Enum, auto
from urllib.parse import quote

from engines.page_controls import PageControl
from orchestrator.harness.network.site import HOME
from orchestrator.verify.explore.inputs import fitting_value
from orchestrator.verify.record.words import BOLD_TEXT, MARK

FIXTURE = "awkward"
IN_THE_FIXTURE = {f"{MARK}title": "title", f"{MARK}address": "address", f"{MARK}text": "text"}
"""By the marks that it has."""
ONE_LINE, SEVERAL_LINES = f"{MARK}line", f"{MARK}area"
"""How the marks begin that are typed into each kind of field."""

_SIGNS = 'Zoë\'s "日本語" שלום 🙂 (a[+\\ 100% $&'
_LONG = " and so on, and so forth" * 8
_TAKES_TEXT = ("text", "search", "textarea", "editable", "url")
_TAKES_MARKUP = re.compile(r"html|markdown|\bmd\b|markup|template|svg|xml|bbcode|rich.?text", re.I)


class Kind(Enum):
    MARKUP = auto()
    SIGNS = auto()
    ZERO = auto()
    EMPTY = auto()


def markup(mark: str) -> str:
    """It leaves an attribute first. Every sanitiser removes a script, and one of this type breaks no policy."""
    return f"Q\"'><script type={mark}></script>"


ADDRESS = f"{HOME}{FIXTURE}?q={quote(markup(f'{MARK}address'), safe='/=')}&by={quote('Zoë')}&off=(100%"


def has_several_lines(field: PageControl) -> bool:
    return field.kind in ("textarea", "editable")


def awkward_value(field: PageControl, kind: Kind, page_text: str, *, is_long: bool) -> str | None:
    """None if the field is not for such a value."""
    usual = fitting_value(field)
    is_number = field.kind == "number" or re.fullmatch(r"[\d.]+", usual) is not None
    if field.kind not in (*_TAKES_TEXT, "number", "email") or usual.startswith(("#", "{", "[")):
        return None
    if kind is Kind.EMPTY:
        return ""
    if kind is Kind.ZERO:
        is_below_the_least = re.match(r"[0.]*[1-9]", "".join(field.limits[:1]))
        return "0" if usual == "example" or (is_number and not is_below_the_least) else None
    if is_number:
        return None
    if "@" in usual:
        return "zoe.o'neil+news@example.com" if kind is Kind.SIGNS else None
    is_address = "://" in usual
    if kind is Kind.SIGNS:
        if is_address or usual == "example.com":
            return f"{HOME}日本語_(a?q=Zoë's+100%" if is_address else "bücher.example"
        return _SIGNS + _LONG * is_long + "\n\nA second line\n" * has_several_lines(field)
    about = f"{field.hint} {page_text if has_several_lines(field) else ''}"
    if _TAKES_MARKUP.search(about) or re.search(r"<\w+[ >]", field.value):
        return None
    # The same in every run, since an error's message may hold it.
    number = zlib.crc32(field.selector.encode()) % 1000
    marked = markup(f"{SEVERAL_LINES if has_several_lines(field) else ONE_LINE}{number}")
    return f"{HOME}?q={marked}" if is_address else f"{marked} **{BOLD_TEXT}**"
