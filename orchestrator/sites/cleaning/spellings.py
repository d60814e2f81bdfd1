"""Replaces values however a text spells them: escaped for a URL, JSON or HTML, or in base64, hex or UTF-16."""

import base64
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote

from ahocorasick_rs import BytesAhoCorasick

_BACKSLASH = rb"(?:\\|%(?:25){0,2}5[Cc])"
_ESCAPE = (
    rb"%(?:25){0,2}[0-9A-Fa-f]{2}|%u[0-9A-Fa-f]{4}"
    rb"|" + _BACKSLASH + rb"{1,8}(?:u[0-9A-Fa-f]{4}|x[0-9A-Fa-f]{2}|[nrt])"
    rb"|(?:&|%26|" + _BACKSLASH + rb"{1,8}u0026)(?:amp;){0,2}(?:#|%23)?\w{1,8}(?:;|%3[Bb])"
)
# A form writes a space as a plus, and base64 has two alphabets.
_ALSO_WRITTEN = {" ": "+", "+": " -", "/": "_"}
_PIECES = re.compile(r"[A-Za-z0-9]+|.", re.DOTALL)
_LONGEST_ANCHOR = 32
_SHORTEST_IN_BASE64 = 6


def _each_byte(form: str) -> Callable[[str], bytes]:
    return lambda text: "".join(form.format(byte) for byte in text.encode()).encode()


def _each_character(form: str) -> Callable[[str], bytes]:
    return lambda text: "".join(form.format(ord(character)) for character in text).encode()


_WHOLE_ENCODINGS: tuple[Callable[[str], bytes], ...] = (
    *map(_each_byte, ("{:02x}", "{:02X}", "%{:02x}", "%{:02X}", "\\x{:02x}", "\\x{:02X}")),
    *map(_each_character, ("\\u{:04x}", "\\u{:04X}", "&#{};", "&#x{:x};", "&#x{:X};")),
    # Without the last zero, it matches in either byte order.
    lambda text: text.encode("utf-16-le").removesuffix(b"\0"),
)


@dataclass(frozen=True)
class _Literal:
    value: bytes
    replacement: bytes

    @property
    def anchor(self) -> bytes:
        return self.value[:_LONGEST_ANCHOR]

    def replace_in(self, text: bytes) -> bytes:
        return text.replace(self.value, self.replacement)


@dataclass(frozen=True)
class _Escaped:
    """Encoders leave letters and digits as they are, and each has its own way with the other characters."""

    value: str
    replacement: str

    @cached_property
    def _pieces(self) -> list[str]:
        return _PIECES.findall(self.value)

    @property
    def anchor(self) -> bytes:
        return max(filter(_is_word, self._pieces), key=len, default="").encode()[:_LONGEST_ANCHOR]

    @cached_property
    def pattern(self) -> re.Pattern[bytes]:
        return re.compile(b"".join(one.encode() if _is_word(one) else _any_spelling(one) for one in self._pieces))

    def replace_in(self, text: bytes) -> bytes:
        return self.pattern.sub(self._replacement_for, text)

    def _replacement_for(self, found: re.Match[bytes]) -> bytes:
        """A sign that the replacement has in the same place keeps its spelling, so the text around it stays valid."""
        if len(self.replacement) != len(self.value):
            return self.replacement.encode()
        written, spellings, at = [], iter(found.groups()), 0
        for piece in self._pieces:
            new, at = self.replacement[at : at + len(piece)], at + len(piece)
            spelling = b"" if _is_word(piece) else next(spellings)
            written.append(spelling if spelling and new == piece else new.encode())
        return b"".join(written)


def _is_word(piece: str) -> bool:
    return piece.isascii() and piece.isalnum()


def _any_spelling(character: str) -> bytes:
    if not character.isascii():
        plain = {character.encode(), character.encode("latin-1", "ignore") or character.encode()}
        return b"(%b|(?:%b){1,4})" % (b"|".join(map(re.escape, plain)), _ESCAPE)
    signs = re.escape(character + _ALSO_WRITTEN.get(character, "")).encode()
    return b"(%b{0,7}?(?:%b|[%b]))" % (_BACKSLASH, _ESCAPE, signs)


def spells(written: bytes, value: str) -> bool:
    return written == value.encode() or _Escaped(value, "").pattern.fullmatch(written) is not None


def _in_base64(value: bytes, replacement: bytes) -> Iterator[_Escaped]:
    """Inside a longer text, a value starts at one of three places in a group. Its ends share characters with that."""
    replacement = replacement.ljust(len(value), b"x")[: len(value)]
    for offset in range(3):
        whole = slice((offset * 8 + 5) // 6, (offset + len(value)) * 8 // 6)
        old, new = (base64.b64encode(bytes(offset) + one).decode()[whole] for one in (value, replacement))
        yield _Escaped(old, new)


def _spellings_of(value: str, replacement: str) -> Iterator[_Escaped | _Literal]:
    yield _Escaped(value, replacement)
    yield from (_Literal(encode(value), encode(replacement)) for encode in _WHOLE_ENCODINGS)
    if len(value) >= _SHORTEST_IN_BASE64:
        pairs = zip(*((one, quote(one, safe=""), json.dumps(one)[1:-1]) for one in (value, replacement)), strict=True)
        for old, new in dict(pairs).items():
            yield from _in_base64(old.encode(), new.encode())


class Replacer:
    """One search of a text finds which of thousands of spellings it may hold."""

    def __init__(self, replacements: Mapping[str, str]) -> None:
        spellings = (spelling for pair in replacements.items() for spelling in _spellings_of(*pair))
        # One may stand inside another, which would no longer be found with a part of it replaced.
        self._spellings = sorted(spellings, key=lambda spelling: -len(spelling.value))
        by_anchor: dict[bytes, list[int]] = {}
        for index, spelling in enumerate(self._spellings):
            by_anchor.setdefault(spelling.anchor, []).append(index)
        self._always = by_anchor.pop(b"", [])
        self._anchored = list(by_anchor.values())
        self._search = BytesAhoCorasick(list(by_anchor))

    def replace_in(self, text: bytes) -> bytes:
        anchors = {found[0] for found in self._search.find_matches_as_indexes(text, overlapping=True)}
        for index in sorted([*self._always, *(index for anchor in anchors for index in self._anchored[anchor])]):
            text = self._spellings[index].replace_in(text)
        return text
