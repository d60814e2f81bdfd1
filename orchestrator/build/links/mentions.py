"""Strings in a script that look like a file's name, with what the code around each does with it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

Use = Literal["inject", "import-scripts", "worker", "import", "fetch", "url", "label", "unknown"]

# Found from the suffix backwards, which is many times quicker than trying every quote.
_ENDING = re.compile(rb"""\.[A-Za-z]\w{0,7}(?=(?:[?#][^"'`\n]{0,200})?(["'`]))""")
_PATH = re.compile(rb"[\w@~%+./ \x80-\xff-]+")
_LONGEST_PATH = 300
_CONTEXT = 400
_WRAPPED = rb"\s*(?:(?:[\w$.?]*getURL|new URL)\(\s*)?\Z"
_EARLIER_ITEMS = rb"""(?:\s*(?:[\w$.]*getURL\()?["'`][^"'`\n]*["'`]\)?\s*,)*"""
_USES: tuple[tuple[Use, re.Pattern[bytes]], ...] = (
    ("inject", re.compile(rb"""\b(?:(?:files|js|css)["']?\s*:\s*\[""" + _EARLIER_ITEMS + rb"|file\s*:)" + _WRAPPED)),
    ("import-scripts", re.compile(rb"importScripts\(" + _EARLIER_ITEMS + _WRAPPED)),
    ("worker", re.compile(rb"Worker\(" + _WRAPPED)),
    ("import", re.compile(rb"(?:import|addModule)\(" + _WRAPPED)),
    ("fetch", re.compile(rb"fetch\(" + _WRAPPED)),
    ("url", re.compile(rb"(?:getURL|new URL)\(\s*\Z")),
    ("label", re.compile(rb"(?:console\.\w+\(|Error\(|\bfrom|\bimport|require\(|(?://|\n\s*\*) [^\n\"'`]*)\s*\Z")),
)
_AS_MODULE = re.compile(rb"""[^;]{0,120}?type["']?\s*:\s*["']module""")


@dataclass(frozen=True)
class Mention:
    """`start` and `end` are the path's offsets in the script."""

    path: str
    start: int
    end: int
    code: bytes

    @cached_property
    def use(self) -> Use:
        before = self.code[max(0, self.start - _CONTEXT) : self.start - 1]
        use: Use = next((use for use, context in _USES if context.search(before)), "unknown")
        return "import" if use == "worker" and _AS_MODULE.match(self.code, self.end) else use


def mentions_in(code: bytes) -> tuple[Mention, ...]:
    found = []
    for ending in _ENDING.finditer(code):
        end = ending.end()
        start = code.rfind(ending[1], max(0, end - _LONGEST_PATH), end) + 1
        # A bundle has methods named after its source files.
        is_method = code.startswith(b"(", end + 1)
        if 0 < start < ending.start() and not is_method and _PATH.fullmatch(code, start, end):
            found.append(Mention(code[start:end].decode(errors="replace"), start, end, code))
    return tuple(found)
