"""Which controls can be settings, and another value for each."""

import re
import zlib
from collections.abc import Hashable
from decimal import Decimal, InvalidOperation

from engines.page_controls import PageControl
from orchestrator.verify.explore.inputs import fitting_value

State = bool | str

MARK = re.compile(r"probe[a-z]{4}(?![a-z])")
"""Each text that we make up for a field holds a word of its own, by which it is found again."""

TEXT_KINDS = ("text", "textarea", "editable", "url", "email", "tel")
_OTHER_VALUES = {
    "color": ("#336699", "#993366"),
    "date": ("2030-01-15", "2030-02-16"),
    "time": ("10:30", "11:45"),
    "datetime-local": ("2030-01-15T10:30", "2030-02-16T11:45"),
    "tel": ("5550100", "5550101"),
}
_KINDS = {*TEXT_KINDS, *_OTHER_VALUES, "select", "number", "range"}
_SECRET = r"\b(pass ?(word|phrase|code)|secret|token|api ?key|pin|otp)\b"
_SEARCH = r"\b(search|find|query|filter|ask|prompt|message|chat)\b"
_OF_A_SEARCH_SETTING = r"\b(default|engine|engines|url|rules|list|custom|system)\b"
_SAVES = re.compile(r"\b(save|apply|speichern|guardar|enregistrer|salvar?|opslaan|zapisz|сохранить)\b|保存|저장")
_SAVES_BY_ITSELF = ("ok", "done", "set", "update")
_SAVES_SOMETHING_ELSE = re.compile(r"\b(as|file|disk|page|tabs?|link|session|image|bookmark|export|backup)\b")
_AWKWARD = """a=b; c "d" 'e' é日本"""


def words_of(text: str) -> str:
    """In lower case, with those of `darkMode` and `dark_mode` apart."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))).lower()


def state_of(control: PageControl) -> State:
    return control.value if control.checked is None else control.checked


def identity_of(control: PageControl) -> Hashable:
    """A list may put another row in the same place. A switch's text may say whether it is on."""
    has_own_id = ">" not in control.path
    return control.path, control.in_frame, "" if has_own_id or control.role == "switch" else control.label


def is_radio(control: PageControl) -> bool:
    return control.kind == "radio" or control.role.endswith("radio")


def may_be_a_setting(control: PageControl) -> bool:
    if not control.selector or control.covered:
        return False
    if control.checked is not None:
        return True
    words = words_of(control.hint)
    is_search = control.role in ("searchbox", "combobox") or (
        re.search(_SEARCH, words) and not re.search(_OF_A_SEARCH_SETTING, words)
    )
    return control.kind in _KINDS and not (control.kind in TEXT_KINDS and (is_search or re.search(_SECRET, words)))


def is_button(control: PageControl) -> bool:
    return control.kind in ("button", "link", "other") and control.checked is None and control.tag != "body"


def is_add_button(control: PageControl) -> bool:
    return bool(is_button(control) and control.selector and "add" in words_of(control.hint).split())


def is_save_button(control: PageControl) -> bool:
    words = words_of(control.hint)
    saves = _SAVES.search(words) or words_of(control.label) in _SAVES_BY_ITSELF
    return bool(is_button(control) and control.selector and saves and not _SAVES_SOMETHING_ELSE.search(words))


def other_value(field: PageControl, *, is_awkward: bool) -> str | None:
    """One that it probably takes. `is_awkward`: with the characters and line breaks that a file format must escape."""
    if field.kind == "select":
        return field.choices[-1] if field.choices else None
    if field.kind in _OTHER_VALUES:
        return next(value for value in _OTHER_VALUES[field.kind] if value != field.value)
    example = fitting_value(field)
    if field.limits or re.fullmatch(r"[\d.]+", example):
        return _next_number(field.value or example, *field.limits)
    if example.startswith(("{", "[")):
        return None
    if example.startswith("#"):
        return next(value for value in _OTHER_VALUES["color"] if value != field.value)
    number = zlib.crc32(field.path.encode())
    mark = "probe" + "".join(chr(ord("a") + number // 26**place % 26) for place in range(4))
    if "://" in example:
        lines = [f"https://{mark}.example.com/{'?a=b;c=d' * is_awkward}", f"https://{mark}.example.org/"]
    elif "@" in example:
        lines = [f"{mark}@example.com", f"{mark}@example.org"]
    elif "." in example:
        lines = [f"{mark}.example.com", f"{mark}.example.org"]
    else:
        lines = [f"{mark} {_AWKWARD}" if is_awkward else mark, f"{mark} two"]
    return "\n".join(lines) if is_awkward and field.kind == "textarea" else lines[0]


def falsy_value(field: PageControl) -> str | None:
    """The one that `stored || default` drops, if the field takes it and shows something else at first."""
    if field.limits:
        least = _number(field.limits[0], Decimal(0))
        return "0" if least <= 0 and _number(field.value, Decimal(0)) else None
    if field.kind == "select":
        return "0" if "0" in field.choices else None
    if field.kind not in TEXT_KINDS or not field.value:
        return None
    return "0" if _number(field.value, Decimal(0)) else ""


def _next_number(value: str, least: str = "", most: str = "", step: str = "") -> str | None:
    """A near one, since a script may have limits that the field does not state."""
    now, distance = _number(value, Decimal(3)), _number(step, Decimal(1))
    low, high = _number(least, now - distance), _number(most, now + distance)
    near = (one for one in (now + distance, now - distance) if low <= one <= high)
    return next((f"{one.normalize():f}" for one in near), None)


def _number(text: str, otherwise: Decimal) -> Decimal:
    try:
        number = Decimal(text)
    except InvalidOperation:
        return otherwise
    return number if number.is_finite() else otherwise
