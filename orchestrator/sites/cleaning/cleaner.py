"""Cleans a recording in two passes: the first learns its credentials, and the second replaces them."""

import base64
import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from urllib.parse import urlsplit

from orchestrator.harness.network.recordings.exchange import Exchange, Headers, is_text
from orchestrator.sites.cleaning import signs
from orchestrator.sites.cleaning.fields import password_names_in, readings
from orchestrator.sites.cleaning.placeholders import REDACTED, Placeholders, claims_in, lasting_claims
from orchestrator.sites.cleaning.secrets import JWT, Finder, Origin, Secret, values_inside
from orchestrator.sites.cleaning.spellings import Replacer, spells

Storage = Mapping[str, Mapping[str, str]]
"""The items of `localStorage`, by origin."""

# A shorter value, or a plain one of up to the second length, may stand in a page for another reason.
_SHORTEST_NAMED, _LONG_NAMED = 6, 12
_SHORTEST_COOKIE, _LONG_COOKIE = 8, 16
_WORDS_OF_MARKUP = {"password", "username", "default", "hidden", "submit", "button", "content", "secret"}
_MEDIA = re.compile(r"image/(?!svg)|audio/|video/|font/|application/(wasm|font|x-font)")
_LOGIN_PATH = re.compile(
    r"log[-_]?[io]n|sign[-_]?(in|on|up)|register|auth(?!or\b|ors)|session|token|passw", re.IGNORECASE
)
_ENDS = re.compile(r"^[\W_]+|[\W_]+$")


class Cleaner:
    def __init__(
        self,
        exchanges: Callable[[], Iterable[Exchange]],
        storage: Storage,
        addresses: Iterable[str] = (),
        *,
        passwords: Iterable[str] = (),
        hidden: Iterable[str] = (),
        kept: Collection[str] = (),
    ) -> None:
        """`exchanges` gives them anew each time, so that they are never all in memory."""
        self.replaced: dict[str, None] = {}
        """What was found, such as `the cookie sid`."""
        self.only_in_place: dict[str, None] = {}
        """Those with so short or common a value that it is replaced only under its name."""
        self._finder = Finder(kept)
        self._placeholders = Placeholders()
        self._replacements: dict[str, str] = {}
        self._common_words: dict[str, Secret] = {}
        self._payloads: set[str] = set()
        self._seen: set[tuple[bytes, bool, bool]] = set()
        for text in hidden:
            self._replace_everywhere(Secret("the text of --hide", text.encode()), text)
        for password in passwords:
            self._learn(Secret("a typed password", password.encode(), is_password=True))
        for secret in self._secrets_in(exchanges(), storage, addresses):
            self._learn(secret)
        self._settle_common_words(exchanges())
        self._replacer = Replacer(self._replacements)
        for payload in self._payloads:
            claims = self._text(lasting_claims(claims_in(payload) or {}), Origin.DATA)
            self._replacements[payload] = base64.urlsafe_b64encode(claims).decode().rstrip("=")
        self._replacer = Replacer(self._replacements)
        if hashes := dict(self._changed_hashes(exchanges())):
            self._replacer = Replacer(self._replacements | hashes)

    def exchange(self, exchange: Exchange) -> Exchange:
        read = exchange.read_body
        return replace(
            exchange,
            url=re.sub(r"(?<=://)[^/?]*@", "", self.address(exchange.url), count=1),
            request_headers=self._headers(exchange.request_headers),
            request_body=self._request_body(exchange),
            headers=self._headers(exchange.headers),
            read_body=read and (lambda: self._text(read(), _origin_of_body(exchange))),
        )

    def address(self, url: str) -> str:
        return self._text(url.encode(), Origin.SENT).decode(errors="replace")

    def storage(self, storage: Storage) -> Storage:
        def item(key: str, value: bytes) -> str:
            return self._cleaned(value, self._finder.in_stored(key, value)).decode(errors="replace")

        return {
            self.address(origin): {self.address(key): item(key, _bytes(value)) for key, value in items.items()}
            for origin, items in storage.items()
        }

    def _secrets_in(
        self, exchanges: Iterable[Exchange], storage: Storage, addresses: Iterable[str]
    ) -> Iterator[Secret]:
        finder = self._finder
        for exchange in exchanges:
            headers = [(name, _bytes(value)) for name, value in (*exchange.request_headers, *exchange.headers)]
            for name, value in headers:
                yield from finder.in_header(name, value)
            sent = [exchange.url.encode(), exchange.request_body]
            yield from (secret for text in sent for secret in finder.in_text(text, Origin.SENT))
            yield from finder.by_form(b"\n".join([*sent, *(value for _, value in headers)]))
            if exchange.read_body and (origin := _origin_of_body(exchange)):
                body = exchange.read_body()
                finder.password_names.update(password_names_in(body) if "html" in exchange.content_type else ())
                yield from finder.in_text(body, origin)
                yield from finder.by_form(body)
        for key, text in (item for items in storage.values() for item in items.items()):
            yield from finder.in_stored(key, _bytes(text))
            yield from finder.by_form(_bytes(text))
        for address in addresses:
            yield from finder.in_text(address.encode(), Origin.SENT)
            yield from finder.by_form(address.encode())

    def _learn(self, secret: Secret) -> None:
        if (key := (secret.written, secret.is_password, secret.is_named)) in self._seen:
            return
        self._seen.add(key)
        self.replaced[secret.what] = None
        value = secret.value
        for token in JWT.finditer(value):
            self._learn_jwt(secret, *token.groups())
        for part in () if secret.is_password else values_inside(secret):
            self._learn(part)
        if JWT.search(value):
            return
        shortest, long = (_SHORTEST_NAMED, _LONG_NAMED) if secret.is_named else (_SHORTEST_COOKIE, _LONG_COOKIE)
        is_common = signs.is_plain(value) and len(value) < long
        is_a_place = not secret.is_named and (signs.is_address(value) or (signs.is_plain(value) and "/" in value))
        if len(value) >= shortest and not is_common and not is_a_place:
            self._replace_everywhere(secret, value)
        elif len(value) >= shortest and secret.is_named:
            self._common_words[value] = secret
        elif secret.is_named:
            self.only_in_place[secret.what] = None

    def _learn_jwt(self, secret: Secret, payload: str, signature: str) -> None:
        """Without its signature it lets nobody in. Its claims stay readable, since the page may read them."""
        if signature:
            self._replace_everywhere(replace(secret, written=signature.encode(), is_password=False), signature)
        if (claims := claims_in(payload)) is None:
            self._replace_everywhere(replace(secret, written=payload.encode(), is_password=False), payload)
        elif payload not in self._payloads:
            self._payloads.add(payload)
            for inner in self._finder.in_text(lasting_claims(claims), Origin.DATA):
                self._learn(inner)

    def _replace_everywhere(self, secret: Secret, value: str) -> None:
        self.replaced[secret.what] = None
        written = secret.written.decode(errors="replace")
        is_clear = not secret.is_password and spells(secret.written, value)
        # In a form, a plus is a space.
        for one in [value] if is_clear else [value, *readings(written), *readings(written.replace("+", " "))]:
            if secret.is_password:
                self._replacements[one] = self._placeholders.for_password(value)
            elif (inner := _ENDS.sub("", one) or one) not in self._replacements:
                self._replacements[inner] = self._placeholders.for_token(inner)

    def _settle_common_words(self, exchanges: Iterable[Exchange]) -> None:
        """A password such as `function` cannot be taken out of a site's scripts, and says nothing there."""
        in_code = {word for word in self._common_words if word.lower() in _WORDS_OF_MARKUP}
        for exchange in exchanges if self._common_words else ():
            if exchange.read_body and _is_script_or_style(exchange):
                body = exchange.read_body()
                in_code |= {word for word in self._common_words if word.encode() in body}
        for word, secret in self._common_words.items():
            if word in in_code:
                self.only_in_place[secret.what] = None
            else:
                self._replace_everywhere(secret, word)

    def _changed_hashes(self, exchanges: Iterable[Exchange]) -> Iterator[tuple[str, str]]:
        """A page that names a script's hash under `integrity` would refuse the cleaned script."""
        for exchange in filter(_is_script_or_style, exchanges if self.replaced else ()):
            body = (exchange.read_body or bytes)()
            if (cleaned := self._replacer.replace_in(body)) != body:
                for name in ("sha256", "sha384", "sha512"):
                    old, new = (base64.b64encode(hashlib.new(name, one).digest()).decode() for one in (body, cleaned))
                    yield old, new

    def _request_body(self, exchange: Exchange) -> bytes:
        """A login's is left out if its password has no telling name. The replay answers it by its address."""
        body = exchange.request_body
        is_login = _LOGIN_PATH.search(urlsplit(exchange.url).path)
        if is_login and not any(secret.is_password for secret in self._finder.in_text(body, Origin.SENT)):
            return b""
        return self._text(body, Origin.SENT)

    def _headers(self, headers: Headers) -> Headers:
        values = ((name, _bytes(value)) for name, value in headers)
        return tuple(
            (name, self._cleaned(value, self._finder.in_header(name, value)).decode(errors="replace"))
            for name, value in values
        )

    def _text(self, text: bytes, origin: Origin | None) -> bytes:
        # Whatever counts as a credential in code is long enough to be replaced everywhere.
        has_short_ones = origin in (Origin.SENT, Origin.DATA) or (origin and self.only_in_place)
        return self._cleaned(text, self._finder.in_text(text, origin) if origin and has_short_ones else ())

    def _cleaned(self, text: bytes, secrets: Iterable[Secret]) -> bytes:
        """What the replacer does not know is replaced where it stands."""
        pieces, end = [], 0
        for secret in sorted(secrets, key=lambda one: one.start):
            if secret.start >= end and not self._is_replaced_everywhere(secret.value):
                pieces += [text[end : secret.start], b"0" if secret.written.isdigit() else REDACTED.encode()]
                end = secret.start + len(secret.written)
        return self._replacer.replace_in(b"".join([*pieces, text[end:]]))

    def _is_replaced_everywhere(self, value: str) -> bool:
        return value in self._replacements or _ENDS.sub("", value) in self._replacements or bool(JWT.search(value))


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _is_script_or_style(exchange: Exchange) -> bool:
    return "script" in exchange.content_type or "css" in exchange.content_type


def _origin_of_body(exchange: Exchange) -> Origin | None:
    """None for a picture or the like, which is searched only for the credentials that were found elsewhere."""
    if _MEDIA.match(kind := exchange.content_type):
        return None
    is_data = is_text(kind) and not re.search("html|script|css|svg", kind)
    return Origin.DATA if is_data else Origin.CODE
