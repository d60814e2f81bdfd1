"""Finds named values in a text of any syntax: a query, a form, JSON, a script, markup, or one inside another."""

import html
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from string import ascii_letters, digits
from urllib.parse import unquote

from orchestrator.sites.cleaning.signs import NAME_ENDINGS

_QUOTE = rb"""\\{0,7}["'`]|&quot;|&#0?3[49];|&#x2[27];|%22|\\u0022"""
_AFTER_NAME = (
    rb"(?:\]|%5d)?(?:"
    # The part of a form that is sent as multipart.
    rb'"\r?\n(?:[^\r\n]+\r?\n){0,3}\r?\n(?P<part>[^\r\n]{1,8192})'
    rb"|(?:" + _QUOTE + rb")?\]?\s{0,3}(?:=>|[:=,]|%3a)(?:\s|%20|\+){0,3}\[?"
    rb"(?P<quote>" + _QUOTE + rb")(?P<quoted>(?:\\.|[^\\\n]){0,8192}?)(?P=quote)"
    rb"""|=(?P<bare>[^\s&#;"'`<>\\]{1,8192})"""
    rb"""|%3d(?P<nested>(?:(?!%26|%23)[^\s&#;"'`<>\\]){1,8192})"""
    rb'|"\s?:\s?(?P<number>\d{3,40})(?![\d.])'
    rb"|>(?P<element>[^<>\s]{1,8192})</)"
)
_VALUES = ("part", "quoted", "bare", "nested", "number", "element")
_ENDING = re.compile(rb"(?:" + NAME_ENDINGS.encode() + rb""")(?=[\]%"'`\\&:=>]| [:=])""")
_VALUE = re.compile(_AFTER_NAME)
_NAME_SIGNS = f"{ascii_letters}{digits}_.-".encode()
_LONGEST_NAME = 60
_TAG = re.compile(rb"<(?:input|meta)\s[^<>]{1,10000}>", re.IGNORECASE)
_ATTRIBUTE = re.compile(rb"""([\w-]+)\s*=\s*(?:\\?"([^"]*?)\\?"|'([^']*)'|([^\s>"']+))""")


@dataclass(frozen=True)
class Field:
    name: str
    written: bytes
    start: int
    form: str
    """A group of the pattern above, `assigned` for an unquoted value outside a query, or `attribute`."""

    @property
    def value(self) -> str:
        return unescaped(self.written.decode(errors="replace"))


def fields_in(text: bytes, is_wanted: Callable[[str], object]) -> Iterator[Field]:
    lower = text.lower()
    for ending in _ENDING.finditer(lower):
        if not (found := _VALUE.match(lower, ending.end())):
            continue
        before = text[max(0, ending.end() - _LONGEST_NAME) : ending.end()]
        name = _name_at_end_of(before)
        form = next(form for form in _VALUES if found[form] is not None)
        sign = before[: len(before) - len(name)]
        if form == "bare" and not (sign[-1:] in b"?&#[" or sign.endswith((b"&amp;", b"%5B", b"\\u0026"))):
            form = "assigned"
        if form == "element" and not sign.endswith((b"<", b":")):
            continue
        if is_wanted(name.decode()):
            start, end = found.span("bare" if form == "assigned" else form)
            yield Field(name.decode(), text[start:end], start, "bare" if form == "nested" else form)
    for attributes in _tags_in(text):
        named = attributes.get("name") or attributes.get("id")
        if named and (value := attributes.get("value") or attributes.get("content")) and is_wanted(named.value):
            yield Field(named.value, value.written, value.start, "attribute")


def password_names_in(page: bytes) -> Iterator[str]:
    for attributes in _tags_in(page):
        if "name" in attributes and "type" in attributes and attributes["type"].value.lower() == "password":
            yield attributes["name"].value


def unescaped(written: str) -> str:
    """With the escapes of JSON, HTML and URLs undone, as far as it has any."""
    return readings(written)[-1]


def readings(written: str) -> list[str]:
    """As it is written, and after each kind of escape is undone. What looks like an escape may belong to the value."""
    found = [written]
    for undo in (_from_json, _from_html, partial(unquote, errors="strict")) * 3:
        with suppress(ValueError):
            if (text := undo(found[-1])) != found[-1]:
                found.append(text)
    return found


def _from_json(text: str) -> str:
    return str(json.loads(f'"{text}"')).encode(errors="replace").decode() if "\\" in text else text


def _from_html(text: str) -> str:
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)


def _name_at_end_of(text: bytes) -> bytes:
    """Without the end of an escape that stands before it."""
    name = text[len(text.rstrip(_NAME_SIGNS)) :]
    sign = text[: len(text) - len(name)][-1:]
    return name[2:] if sign == b"%" else name[5:] if sign == b"\\" and name.startswith(b"u00") else name


def _tags_in(text: bytes) -> Iterator[dict[str, Field]]:
    for tag in _TAG.finditer(text):
        found = _ATTRIBUTE.finditer(text, tag.start(), tag.end())
        fields = ((one[1].decode().lower(), *one.span(one.lastindex or 0)) for one in found)
        yield {name: Field(name, text[start:end], start, "attribute") for name, start, end in fields}
