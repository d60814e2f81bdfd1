"""Decides which values of a recording are credentials, from where they stand and how they look."""

import base64
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto

from orchestrator.release.credentials import credential_spans
from orchestrator.sites.cleaning import signs
from orchestrator.sites.cleaning.fields import Field, fields_in, unescaped
from orchestrator.sites.cleaning.signs import NameKind

JWT = re.compile(r"eyJ[\w-]{8,}\.(eyJ[\w-]{4,})\.([\w-]*)", re.ASCII)
_FORMS = {
    "a JSON Web Token": re.compile(rb"(eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*)"),
    "a bearer token": re.compile(rb"Bearer(?: |%20)([\w.~+/-]{16,})"),
    "a private key": re.compile(rb"PRIVATE KEY-----((?:[\sA-Za-z0-9+/=]|\\+[rn/]){60,})"),
}
_USER_IN_ADDRESS = re.compile(rb"""://[\w.%+-]{0,100}:([^\s/@"'`<>\\$\{]{1,200})@[\w-]""")
_SCHEME = re.compile(rb"(?:[A-Za-z][\w-]{2,20} +)?")
_COOKIE = re.compile(rb"""(?:^|;)\s*(?:([^=;]*)=)?\s*"?([^;]*?)"?\s*(?=;|$)""")
_IN_JSON = re.compile(rb"""(?:"|%22)([\w.-]+)(?:"|%22)(?::|%3[Aa])(?: |%20)?(?:"|%22)(.*?)(?:"|%22)""")
_TIME_ZONE = re.compile(r"[A-Z][a-z]+(/[A-Z][A-Za-z_-]+){1,2}")
_SHORTEST_COOKIE = 8


class Origin(Enum):
    """A name says most in what the browser sent, and least in code, which names tokens that it does not hold."""

    SENT = auto()
    DATA = auto()
    CODE = auto()


@dataclass(frozen=True)
class Secret:
    """`written` stands at `start` in the text that it was found in."""

    what: str
    """Such as `the cookie sid`."""
    written: bytes
    start: int = 0
    is_password: bool = False
    is_named: bool = True
    """Its name says that it is a credential. Any other cookie may only be a setting."""

    @property
    def value(self) -> str:
        return unescaped(self.written.decode(errors="replace"))


class Finder:
    def __init__(self, kept: Collection[str] = ()) -> None:
        """`kept` are the names that the user has said hold no credential."""
        self._kept = {name.lower() for name in kept}
        self.password_names: set[str] = set()
        """Of the recorded pages' own password fields."""

    def in_header(self, name: str, value: bytes) -> Iterator[Secret]:
        if name in ("cookie", "set-cookie"):
            yield from self._in_cookies(value if name == "cookie" else value.partition(b";")[0])
            return
        kind = None if name.startswith(("access-control-", "sec-websocket-")) else self._kind_of(name)
        start = scheme.end() if (scheme := _SCHEME.match(value)) else 0
        if kind and _is_secret(Field(name, value[start:], start, "bare"), kind, Origin.SENT):
            yield Secret(f"the header {name}", value[start:], start)
        elif name not in self._kept:
            yield from self.in_text(value, Origin.SENT)

    def in_text(self, text: bytes, origin: Origin) -> Iterator[Secret]:
        for field in fields_in(text, self._kind_of):
            if (kind := self._kind_of(field.name)) and _is_secret(field, kind, origin):
                start = scheme.end() if (scheme := re.match(rb"(?:Bearer|Basic|Token) +", field.written)) else 0
                is_password = kind is NameKind.PASSWORD
                yield Secret(f"the field {field.name}", field.written[start:], field.start + start, is_password)
        if origin is Origin.SENT:
            yield from self._in_password_fields(text)
        for found in _USER_IN_ADDRESS.finditer(text):
            secret = Secret("a password in an address", found[1], found.start(1), is_password=True)
            if origin is Origin.SENT or not signs.is_plain(secret.value):
                yield secret

    def by_form(self, text: bytes) -> Iterator[Secret]:
        """Those that need no name."""
        for what, form in _FORMS.items():
            found = (Secret(what, one[1], one.start(1)) for one in form.finditer(text))
            yield from (secret for secret in found if not signs.is_plain(secret.value))
        for start, end, what in credential_spans(text.decode("latin-1")):
            if what not in ("a private key", "a database's password"):
                start += name.end() if (name := re.match(rb"""\w+[\\"']*\s*[:=]\s*[\\"'`]*""", text[start:end])) else 0
                yield Secret(what, text[start:end], start)

    def in_stored(self, key: str, value: bytes) -> Iterator[Secret]:
        """In an item of `localStorage`."""
        kind, text = self._kind_of(key), value.strip(b'"')
        if kind and _is_secret(Field(key, text, 0, "quoted"), kind, Origin.DATA):
            yield Secret(f"the stored {key}", text, value.index(text))
        else:
            yield from self.in_text(value, Origin.DATA)

    def _kind_of(self, name: str) -> NameKind | None:
        if name.lower() in self._kept:
            return None
        return NameKind.PASSWORD if name in self.password_names else signs.kind_of_name(name)

    def _in_password_fields(self, sent: bytes) -> Iterator[Secret]:
        for name in self.password_names:
            if signs.kind_of_name(name) is None and self._kind_of(name):
                for found in re.finditer(rb"(?:^|[?&])([^=&?]+)=([^&]+)", sent):
                    if unescaped(found[1].decode(errors="replace")) == name:
                        yield Secret(f"the field {name}", found[2], found.start(2), is_password=True)

    def _in_cookies(self, header: bytes) -> Iterator[Secret]:
        for cookie in _COOKIE.finditer(header):
            name = (cookie[1] or b"").decode(errors="replace").strip()
            whole = Secret(f"the cookie {name}", cookie[2], cookie.start(2), is_named=signs.names_a_login_cookie(name))
            if name.lower() in self._kept:
                continue
            for secret in _parts_of_cookie(whole):
                value = secret.value
                is_setting = _TIME_ZONE.fullmatch(value) or (signs.is_plain(value) and len(value) < _SHORTEST_COOKIE)
                if not signs.is_no_value(value) and (secret.is_named or not is_setting):
                    yield secret


def _parts_of_cookie(whole: Secret) -> list[Secret]:
    """A script may parse a cookie that holds JSON, so only its texts are replaced, if all of them can be found."""
    texts = list(_IN_JSON.finditer(whole.written))
    rest = unescaped(_IN_JSON.sub(b'"a":0', whole.written).decode(errors="replace"))
    if not re.fullmatch(r'\{(?:"[\w.-]{1,20}":|true|false|null|-?[\d.]{1,13}+(?!\d)|[{}, ])*+', rest):
        return [whole]
    return [
        Secret(whole.what, one[2], whole.start + one.start(2), is_named=signs.names_a_login_cookie(one[1].decode()))
        for one in texts
    ]


def _is_secret(field: Field, kind: NameKind, origin: Origin) -> bool:
    value = re.sub(r"^(Bearer|Basic|Token) +", "", field.value)
    if signs.is_no_value(value) or (origin is Origin.CODE and field.form in ("assigned", "number")):
        return False
    if kind is NameKind.MAYBE_IN_ADDRESS:
        return field.form == "bare" and signs.looks_random(value, 16)
    if kind is NameKind.MAYBE_TOKEN:
        return signs.looks_random(value, 8 if origin is Origin.SENT else 16)
    if origin is Origin.SENT:
        return True
    if origin is Origin.CODE and field.form not in ("attribute", "bare"):
        # Not a name such as XMLHttpRequest.
        return signs.looks_random(value, 12 if re.search(r"\d", value) else 24)
    # A translation or a schema has such names too, with a word or a dotted key as the value.
    is_made_of_words = kind is NameKind.TOKEN and re.fullmatch(r"[A-Za-z]+([-_][A-Za-z]+){2,}|\d{8,}", value)
    return signs.looks_random(value, 8) or bool(is_made_of_words)


def values_inside(secret: Secret) -> Iterator[Secret]:
    """The long parts of a token, and what its base64 holds. A page may use one of them alone."""
    texts = [JWT.sub(" ", secret.value)]
    for encoded in re.findall(r"[\w+/-]{8,}", texts[0], re.ASCII):
        with suppress(ValueError):
            decoded = base64.urlsafe_b64decode(f"{encoded}==").decode()
            if decoded.isprintable():
                texts.append(decoded)
                if secret.what.endswith("authorization") and (login := re.fullmatch(r"[^:{]*:(.+)", decoded)):
                    yield Secret(secret.what, login[1].encode(), is_password=True)
    for text in texts:
        yield from (Secret(secret.what, found[0].encode()) for found in JWT.finditer(text))
        for part in re.findall(r"[\w-]{16,}", JWT.sub(" ", text), re.ASCII):
            if signs.looks_random(part) and re.search(r"[A-Za-z0-9]{12}", part):
                yield Secret(secret.what, part.encode())
