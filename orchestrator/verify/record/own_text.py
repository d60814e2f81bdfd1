"""The words that JavaScript writes for a missing value, and whether a package has one as a text of its own."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import tree_sitter_javascript
from tree_sitter import Language, Parser

from engines.page_words import FoundWord
from orchestrator.build.blobs import Tree
from orchestrator.build.kinds import PAGES, SCRIPTS
from orchestrator.build.libraries import HEAD_LENGTH, Bundling, is_authors_path, starts_like_a_library

# JavaScript reads this pattern too. Only a unit may follow NaN, or it would be found in base64.
BROKEN_WORDS = (
    r"undefined|(?<![A-Za-z0-9])NaN(?=(?:[a-z]{0,3}|[KMGT]i?B)(?![A-Za-z0-9]))"
    r"|\[object (?:Object|Promise|HTML\w*Element)\]|Invalid Date|__MSG_[\w@]+?__"
)
MESSAGE_PREFIX = "__MSG_"

_DATA = (".json", ".txt", ".md", ".csv", ".xml", ".svg", ".yaml", ".yml", ".ftl", ".properties")
_AROUND, _LETTERS_COMPARED = 60, 12
# Where a written text gives way to markup, another line, or something that is put in.
_BREAK = re.compile(r"[<>\n\"`]|\\[nrt]|\$\w+\$?|%[sd]|\{\s*\w*\s*\}")
_NOT_SHOWN = re.compile(r"<!--.*?-->|<style\b.*?</style>|<script\b(?![^>]*template).*?</script>", re.DOTALL | re.I)
_TESTED_BEFORE = re.compile(rb"(?:[=!]=|\bcase|\.(?:includes|indexOf|has|startsWith|endsWith|replace\w*)\()\s*$")
_TESTED_AFTER = re.compile(rb"\s*(?:[=!]=|in\b)")


@dataclass(frozen=True)
class _Phrase:
    """A word as the package has it. `before` and `after` are the letters beside it."""

    word: str
    before: str = ""
    after: str = ""
    is_whole_text: bool = False
    """It is all that an element holds, so no script puts it into a sentence."""

    def explains(self, shown: FoundWord) -> bool:
        if shown.word != self.word:
            return False
        if not (self.before or self.after):
            return shown.is_alone or not self.is_whole_text
        before, after = _letters_around(shown.before, shown.after)
        sides = (before[::-1], self.before[::-1]), (after, self.after)
        compared = [one.startswith(other) or other.startswith(one) for one, other in sides if one and other]
        return bool(compared) and all(compared)


def words_in(text: str, part: str = "text") -> Iterator[FoundWord]:
    for found in re.finditer(BROKEN_WORDS, text):
        before, after = text[max(found.start() - _AROUND, 0) : found.start()], text[found.end() :][:_AROUND]
        yield FoundWord(found[0], before, after, part, is_alone=not any(_letters_around(before, after)))


def is_own_text(shown: FoundWord, files: Tree) -> bool:
    """A message's name always comes from the package, and is meant to be replaced unless it is shown as code."""
    if shown.word.startswith(MESSAGE_PREFIX):
        return shown.is_code
    return any(phrase.explains(shown) for phrase in _phrases_of(files))


def words_in_page(content: bytes) -> frozenset[str]:
    """In its text and its attributes."""
    return frozenset(phrase.word for phrase in _in_page(content))


def _phrases_of(files: Tree) -> Iterator[_Phrase]:
    """Scripts come last, since parsing them takes longest."""
    for name, blob in files.blobs.items():
        if name.endswith((*PAGES, *_DATA)):
            yield from blob.fact(_in_page if name.endswith(PAGES) else _in_data)
    for name, blob in files.blobs.items():
        if name.endswith(SCRIPTS) and is_authors_path(name):
            yield from blob.fact(_in_script)
        elif name.endswith(SCRIPTS):
            yield from (phrase for phrase in blob.fact(_in_script) if phrase.before or phrase.after)


def _letters_around(before: str, after: str) -> tuple[str, str]:
    before, after = (re.sub(r"[\W\d_]", "", side).lower() for side in (before, after))
    return before[-_LETTERS_COMPARED:], after[:_LETTERS_COMPARED]


def _phrases_in(texts: Iterable[str], *, is_markup: bool = False) -> frozenset[_Phrase]:
    return frozenset(
        _Phrase(one.word, *_letters_around(one.before, one.after), is_markup)
        for text in texts
        for one in words_in(html.unescape(text))
    )


def _in_page(content: bytes) -> frozenset[_Phrase]:
    return _phrases_in(
        re.split(r'[<>]|="|"(?=[ />])', _NOT_SHOWN.sub("", content.decode(errors="replace"))), is_markup=True
    )


def _in_data(content: bytes) -> frozenset[_Phrase]:
    text = content.decode(errors="replace")
    return _phrases_in(_BREAK.split(text)) if re.search(BROKEN_WORDS, text) else frozenset()


def _in_script(code: bytes) -> frozenset[_Phrase]:
    """Its strings, but not those that a value is only compared with. A library's lone word is a name for a type."""
    places = [one.span() for one in re.finditer(BROKEN_WORDS.encode(), code) if not _is_compared(code, *one.span())]
    if not places:
        return frozenset()
    root, bundling = Parser(_javascript()).parse(code).root_node, Bundling.of(code)
    is_library = starts_like_a_library(code[:HEAD_LENGTH].decode(errors="replace"), may_be_a_bundle=bundling.is_bundle)
    phrases: set[_Phrase] = set()
    for start, end in places:
        node = root.descendant_for_byte_range(start, end)
        if node and node.type == "string_fragment":
            text = code[max(node.start_byte, start - _AROUND) : min(node.end_byte, end + _AROUND)]
            is_authors = not is_library and bundling.is_authors(start)
            for phrase in _phrases_in(_BREAK.split(text.decode(errors="replace")), is_markup=b"<" in text):
                if phrase.before or phrase.after or (is_authors and not phrase.word.startswith("[")):
                    phrases.add(phrase)
    return frozenset(phrases)


def _is_compared(code: bytes, start: int, end: int) -> bool:
    quote = code[start - 1 : start]
    if not (quote and quote in b"\"'`" and code[end : end + 1] == quote):
        return False
    return bool(_TESTED_BEFORE.search(code, max(start - 30, 0), start - 1) or _TESTED_AFTER.match(code, end + 1))


@cache
def _javascript() -> Language:
    return Language(tree_sitter_javascript.language())
