"""Every piece of text in a file that could be a path, or a part of one. It finds too many rather than too few."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from urllib.parse import unquote

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from orchestrator.build.kinds import PAGES, SCRIPT_SOURCES, SCRIPTS, STYLES
from orchestrator.build.links.markup import read_page, read_style

COMPUTED = "\0"
"""Stands for a part that is known only at run time."""

_LONGEST_PATH = 300
_CONTEXT = 80
_QUOTED_DATA = (".json", ".json5", ".jsonc", ".webmanifest", ".svg", ".gltf")
_LISTS = (".txt", ".xml", ".yaml", ".yml", ".csv")
_LOADS = re.compile(
    rb"(?:(?:getURL|fetch|import|importScripts|require|Worker|URL|Audio|addModule)\s*\(|\b(?:from|import)"
    rb"""|\.(?:src|href)\s*=|\.open\(\s*["']\w+["']\s*,|\b(?:files|js|css)\s*:\s*\[)\s*\Z"""
)
_ONLY_SAYS = re.compile(
    rb"""(?:(?:console\.\w+|Error|alert|endsWith|includes)\(|(?:\.download|textContent|innerText|[=!]=)\s*=?"""
    rb"""|["']download["']\s*,|\b(?:file[nN]ame|suggestedName|placeholder|label|title)\s*[:=]"""
    rb"""|\b(?:download|save|export)\w*\([^()]*,)\s*\Z"""
)
_EMBEDDED = re.compile(r"""(?:\b(?:src|href|poster|data)=|url\()\\?["']?([^"'()\s<>\\]+)""")
_SOURCE_MAP = re.compile(rb"sourceMappingURL=([^\s*,]{1,300})(?=[\s*]|\Z)")
_QUOTED = re.compile(rb'"([^"\n]{1,300})"')
_WITH_A_SUFFIX = re.compile(rb"(?<![\w@~%+./\x80-\xff-])[\w@~%+./\x80-\xff-]{1,300}\.\w{1,12}\b")
_OWN_ORIGIN = re.compile(r"^(?:\w+-extension://[^/]*|[@~#$]\w*(?=/))")
_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
_WORD = re.compile(r"[\w-]+")
_PLAIN_PATH = re.compile(r"[\w.][\w./-]*")
_LIST_ITEM = re.compile(rb"""(?m)(?:^|[,>"']|[:-] )([\w@~%+./\x80-\xff-]{1,300}\.\w{1,12})(?=[,<"'\r]|$)""")
_FOR_PEOPLE = re.compile(rb"""\b(?:download|placeholder|title|alt|aria-\w+)=(?:"[^"]*"|'[^']*')""")
_COMMENT = re.compile(rb"<!--.*?-->", re.DOTALL)
_TAG_OR_STYLE = re.compile(rb"<style\b.*?</style>|<script\b[^>]*>[^<]+|<\w[^<>]*>", re.DOTALL | re.IGNORECASE)
_SASS_IMPORT = re.compile(rb"""@(?:use|forward|import)\s+["']([^"'\n]+)""")


@dataclass(frozen=True)
class Written:
    """`is_loaded`: it stands where a file is asked for, as in `fetch(...)` or `src`."""

    text: str
    is_loaded: bool = False


@dataclass(frozen=True)
class Strings:
    """Sorted so that the many which name no file cost nothing when the search is made again after an edit."""

    words: frozenset[str]
    partial: tuple[Written, ...]
    """Those with a computed part, or that are only a suffix."""
    whole: Mapping[str, Sequence[Written]]
    """By `first_word`."""


def first_word(path: str) -> str:
    """Of its last part, which an import may write with no suffix, or with no leading underscore."""
    return path.rstrip("/").rpartition("/")[2].lstrip("_").partition(".")[0]


def reader_of_strings(name: str) -> Callable[[bytes], Strings] | None:
    """None for a kind of file that names no other."""
    name = name.lower()
    if name.endswith(SCRIPTS + SCRIPT_SOURCES):
        return _in_tsx if name.endswith(".tsx") else _in_typescript if name.endswith("ts") else _in_javascript
    if name.endswith(PAGES):
        return _in_page
    if name.endswith(STYLES):
        return _in_style
    return _in_quotes if name.endswith(_QUOTED_DATA) else _in_list if name.endswith(_LISTS) else None


def _sorted(found: Iterable[Written]) -> Strings:
    words, partial, whole = set(), [], defaultdict(list)
    for written in dict.fromkeys(found):
        text = written.text
        if _WORD.fullmatch(text):
            words.add(text)
            if not written.is_loaded:
                continue
        elif not _PLAIN_PATH.fullmatch(text):
            text = _OWN_ORIGIN.sub("", text)
            if _ELSEWHERE.match(text):
                continue
            text = unquote(text.partition("?")[0].partition("#")[0].strip())
            written = Written(text, written.is_loaded)
        if COMPUTED in text or not (key := first_word(text)):
            partial.append(written)
        else:
            whole[key].append(written)
    return Strings(frozenset(words), tuple(partial), dict(whole))


def _in_page(content: bytes) -> Strings:
    """Beyond its links, a page may name files in `srcset`, a style, a data attribute or an import map."""
    tags = b"\n".join(_TAG_OR_STYLE.findall(_COMMENT.sub(b"", content)))
    others = (Written(_text(found)) for found in _WITH_A_SUFFIX.findall(_FOR_PEOPLE.sub(b"", tags)))
    return _sorted([*(Written(link.url, True) for link in read_page(content).links), *others])


def _in_style(content: bytes) -> Strings:
    urls = [link.url for link in read_style(content).links]
    urls += map(_text, (*_SASS_IMPORT.findall(content), *_SOURCE_MAP.findall(content)))
    quoted = (Written(_text(found)) for found in _QUOTED.findall(content))
    return _sorted([*(Written(url, True) for url in urls), *quoted])


def _in_quotes(content: bytes) -> Strings:
    """Whole strings only: a sentence that mentions a file does not load it."""
    return _sorted(Written(_text(found).replace("\\/", "/")) for found in _QUOTED.findall(content))


def _in_list(content: bytes) -> Strings:
    return _sorted(Written(_text(found)) for found in _LIST_ITEM.findall(content))


def _in_javascript(code: bytes) -> Strings:
    return _sorted(_in_script(code, tree_sitter_javascript.language))


def _in_typescript(code: bytes) -> Strings:
    return _sorted(_in_script(code, tree_sitter_typescript.language_typescript))


def _in_tsx(code: bytes) -> Strings:
    return _sorted(_in_script(code, tree_sitter_typescript.language_tsx))


@cache
def _grammar(load: Callable[[], object]) -> tuple[Language, Query]:
    language = Language(load())
    sums = '(binary_expression operator: "+") @sum'
    return language, Query(language, f"[(string) (template_string)] @string {sums}")


def _in_script(code: bytes, grammar: Callable[[], object]) -> Iterator[Written]:
    """Parsed, since a name in a comment loads nothing, and a quote in a regular expression starts no string."""
    language, query = _grammar(grammar)
    found = QueryCursor(query).captures(Parser(language).parse(code).root_node)
    summed: set[int] = set()
    # A whole sum comes before its parts.
    sums = sorted(found.get("sum", []), key=lambda node: (node.start_byte, -node.end_byte))
    for node in (*sums, *found.get("string", [])):
        if node.id in summed:
            continue
        text = re.sub(f"{COMPUTED}+", COMPUTED, "".join(_parts(node, code, summed)))
        if "=" in text or "(" in text:
            yield from (Written(url, True) for url in _EMBEDDED.findall(text) if len(url) <= _LONGEST_PATH)
        if len(text) > _LONGEST_PATH or "\n" in text or not text.strip(COMPUTED):
            continue
        before = code[max(0, node.start_byte - _CONTEXT) : node.start_byte]
        if _LOADS.search(before, max(0, len(before) - 30)):
            yield Written(text, True)
        elif "." not in text or not _ONLY_SAYS.search(before):
            yield Written(text)
    yield from (Written(_text(url), True) for url in _SOURCE_MAP.findall(code))


def _parts(whole: Node, code: bytes, summed: set[int]) -> Iterator[str]:
    """The text of a string or of a sum, with `COMPUTED` for all else. The nodes that it used are added to `summed`."""
    pending = [whole]
    while pending:
        node = pending.pop()
        if node.type == "string":
            yield _text(code[node.start_byte + 1 : node.end_byte - 1]).replace("\\/", "/")
        elif node.type == "template_string":
            for part in node.named_children:
                yield COMPUTED if part.type == "template_substitution" else _text(code[part.start_byte : part.end_byte])
        elif node.type == "binary_expression" and any(child.type == "+" for child in node.children):
            pending += reversed([child for child in node.named_children if not child.is_extra])
        else:
            yield COMPUTED
            continue
        summed.add(node.id)


def _text(data: bytes) -> str:
    return data.decode(errors="replace")
