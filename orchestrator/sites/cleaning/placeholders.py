"""What stands in a recording in place of each credential.

A page may split a token, check its form or send it back, so a placeholder has the token's length, signs and kind of
characters, and equal parts get equal placeholders. It is numbered and not derived, so it says nothing of the value.
"""

import base64
import json
import re
from typing import Any

REDACTED = "redacted"
_IN_THE_YEAR_2100 = 4102444800
# With the ends of a long part kept, base64 that holds it still decodes to its placeholder.
_KEEPS_FIRST, _KEEPS_LAST = 4, 12


class Placeholders:
    def __init__(self) -> None:
        self._parts: dict[str, str] = {}
        self._passwords: dict[str, str] = {}

    def for_token(self, value: str) -> str:
        if not value.isascii():
            return self.for_password(value)
        return re.sub(r"[A-Za-z0-9]+", lambda part: self._for_part(part[0]), value)

    def for_password(self, value: str) -> str:
        """Its length and its signs would help to guess it. Digits stay digits, since they may be a number in JSON."""
        number = len(self._passwords) + 1
        return self._passwords.setdefault(value, f"100000{number}" if value.isdigit() else f"{REDACTED}{number}")

    def _for_part(self, part: str) -> str:
        if part not in self._parts:
            first, last = part[: len(part) >= _KEEPS_FIRST], part[len(part) - (len(part) >= _KEEPS_LAST) :]
            room, number = len(part) - len(first + last), str(len(self._parts) + 1)
            is_hex = re.fullmatch(r"[0-9a-fA-F]+", part)
            middle = number.rjust(room, "0") if is_hex else f"{REDACTED}{number}".rjust(room, "x")
            self._parts[part] = f"{first}{middle[-room:]}{last}"
        return self._parts[part]


def claims_in(payload: str) -> dict[str, Any] | None:
    """Of a JSON Web Token."""
    try:
        claims = json.loads(base64.urlsafe_b64decode(f"{payload}=="))
    except ValueError:
        return None
    return claims if isinstance(claims, dict) else None


def lasting_claims(claims: dict[str, Any]) -> bytes:
    """A page reads them to see who is logged in, and logs out once they have expired."""
    lasting = {"exp": _IN_THE_YEAR_2100} if "exp" in claims else {}
    return json.dumps({REDACTED: True, **claims, **lasting}, separators=(",", ":")).encode()
