"""What a field's name and the look of its value say about whether it is a credential."""

import re
from enum import Enum, auto
from functools import lru_cache

NAME_ENDINGS = (
    "token|secret|password|passwd|passphrase|passcode|pass|pwd|pw|pin|otp|key|code|jwt|session|id|csrf|xsrf|auth"
    "|authorization|authentication|signature|sig|hmac|credentials?|bearer|cookie|ticket|assertion|verifier"
    "|samlresponse|nonce|confirmation|confirm|[12]"
)
"""Every name that `kind_of_name` takes for a credential's ends with one of these."""

_PASSWORD = re.compile(
    r".*(password|passwd|passphrase|passcode)(_?(confirm(ation)?|[12]))?|(.*_)?(pass|pwd|pw|pin|t?otp)"
)
_TOKEN = re.compile(
    r".*(token|secret|jwt|csrf|xsrf|authorization|credentials?|samlresponse|wp_?nonce|sess(ion)?_?id)"
    r"|.*(api|access|secret|private|auth|sess(ion)?|licen[sc]e|client|consumer|subscription|master|signing|app)_?key"
    r"|(.*_)?(auth|authentication|bearer|cookie|assertion|verifier|auth(orization)?_code)"
)
_MAYBE_TOKEN = re.compile(r"(.*_)?(session|sid|signature|sig|hmac|ticket)")
_IN_COOKIE_NAME = re.compile(r"sess|sid|auth|token|secret|csrf|xsrf|jwt|login|remember|pass|key", re.IGNORECASE)
_WORD = r"(?:[A-Z]?[a-z]{1,14}(?:[A-Z][a-z]{2,14})*|[A-Z]{1,14})"
_PLAIN = re.compile(rf"[/_-]*{_WORD}(?:[-_/ .:,]+{_WORD})*/?|[-\d.:,/x ]+")
_TOKEN_SIGNS = re.compile(r"[\w.~+/=:|$*!%@-]+", re.ASCII)
_NO_VALUES = {"", "0", "1", "true", "false", "yes", "no", "null", "none", "undefined", "deleted", "[object object]"}


class NameKind(Enum):
    PASSWORD = auto()
    TOKEN = auto()
    MAYBE_TOKEN = auto()
    """It also names harmless things, so its value must look random."""
    MAYBE_IN_ADDRESS = auto()
    """The same, and so common that it counts only in a query, a form or a header."""


@lru_cache(maxsize=4096)
def kind_of_name(name: str) -> NameKind | None:
    words = re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).strip("_").lower()
    if _PASSWORD.fullmatch(words):
        return NameKind.PASSWORD
    if _TOKEN.fullmatch(words):
        return NameKind.TOKEN
    if _MAYBE_TOKEN.fullmatch(words):
        return NameKind.MAYBE_TOKEN
    return NameKind.MAYBE_IN_ADDRESS if re.fullmatch(r"(.*_)?key|code", words) else None


def names_a_login_cookie(name: str) -> bool:
    return _IN_COOKIE_NAME.search(name) is not None


def is_no_value(value: str) -> bool:
    return value.lower() in _NO_VALUES


def is_plain(value: str) -> bool:
    """Words or a number, which a page may well hold for another reason."""
    return _PLAIN.fullmatch(value) is not None


def is_address(value: str) -> bool:
    return re.match(r"https?://|\.{0,2}/[a-z][\w.-]*(/|$)|([a-z\d-]+\.)+[a-z]{2,6}(:\d+)?$", value) is not None


def looks_random(value: str, shortest: int = 12) -> bool:
    if len(value) < shortest or not _TOKEN_SIGNS.fullmatch(value) or is_address(value):
        return False
    return not is_plain(value) or (value.isdigit() and len(value) >= 16)
