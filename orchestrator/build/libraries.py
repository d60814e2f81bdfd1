"""Telling an author's code from libraries and bundlers' runtimes."""

import re
from bisect import bisect_right
from dataclasses import dataclass

_NOT_THE_AUTHORS = re.compile(
    r"(^|/)(node_modules|bower_components|web_modules|\.yarn|(third|3rd)[-_]?party|vendor(s|ed)?|external[-_](js|libs?)"
    r"|tests?|__tests__|\.wxt|\.plasmo)/|<\w+[:>]|\.(s?css|sass|less|json|svg)$"
    r"|[.-](min|config|test|spec)\.[cm]?[jt]sx?$|(^|/)(browser-polyfill|jquery)[^/]*$",
    re.IGNORECASE,
)
HEAD_LENGTH = 6000
_COMMENTS = re.compile(r"(?:[\s\ufeff;]+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_LICENCE = re.compile(r"/\*!|@license|@preserve|copyright|licen[sc]e", re.IGNORECASE)
_VERSIONED_BANNER = re.compile(r"(?:/\*!|@license)[\s*]*[\w@][^\n]{0,60}?\sv?(\d+\.\d+\.\d+)")
_FOR_ANY_LOADER = re.compile(r"""(["']use strict["'];\s*)?[(!]\s*function\b.{0,500}?\bdefine\.amd\b""", re.DOTALL)
# What webpack, Rolldown and esbuild write ahead of each module, unless they minify.
_MODULE_COMMENT = re.compile(
    rb"""^(?:/\*{3}/ "(?P<webpack>[^"\n]+)"|;// (?:CONCATENATED MODULE: )?(?P<joined>\.[^\n]+)"""
    rb"""|\t*//\#region (?P<rolldown>[^\n]*(?:\.\w+|runtime))\r?$"""
    rb"""| {0,2}// (?P<esbuild>[\w@.+-]+(?:/[\w@.+-]+)+\.\w+)\r?$"""
    rb"""|(?P<unnamed>/\*{3}/ \d+|(?:var|let|const) __webpack_exports__))""",
    re.MULTILINE,
)
_RUNTIME_LINE = re.compile(
    rb"/\*{6}/|/\*{3}/ |\s*/\* harmony (?:re)?export|\([\w, ]*(?:module|__webpack_\w+)[\w, ]*\) \{"
)
_ESBUILD_HELPER = re.compile(rb"^ {0,2}var __(?:defProp|getOwnPropNames|commonJS|esm|async|typeError) = ", re.MULTILINE)
_RUNS_A_GENERATOR = re.compile(rb"\((?:this|null|void 0), ?(?:null|arguments|void 0)(?:, ?void 0)?, ?\Z")
_WEBPACK = re.compile(rb"webpackBootstrap|__webpack_require__|webpackChunk")
_MINIFIED_LINE = 500


def is_authors_path(path: str) -> bool:
    return not _NOT_THE_AUTHORS.search(path)


def starts_like_a_library(text: str, *, may_be_a_bundle: bool = False) -> bool:
    """A library's file has a banner with its version, or a wrapper that suits any module loader (UMD).

    The author's own bundle can have either, so it takes a wrapper and a licence to tell one of those from a library.
    """
    head = text[:HEAD_LENGTH]
    comments = found[0] if (found := _COMMENTS.match(head)) else ""
    is_wrapped = bool(_FOR_ANY_LOADER.match(head, len(comments)))
    if may_be_a_bundle:
        return is_wrapped and bool(_LICENCE.search(comments))
    return is_wrapped or bool(_VERSIONED_BANNER.search(comments))


@dataclass(frozen=True)
class Bundling:
    """What a script with no source map shows of how it was made."""

    is_bundle: bool
    _starts: list[int]
    _are_authors: list[bool]

    @classmethod
    def of(cls, code: bytes) -> "Bundling":
        comments = list(_MODULE_COMMENT.finditer(code))
        is_webpack = bool(_WEBPACK.search(code))
        has_helpers = bool(comments and _ESBUILD_HELPER.search(code, 0, comments[0].start()))
        # A comment that holds a path may be the author's own, so one alone shows nothing.
        if not (is_webpack or has_helpers or any(b"node_modules/" in one[0] for one in comments)):
            return cls(len(code) > _MINIFIED_LINE * (code.count(b"\n") + 4), [0], [True])
        paths = [one[one.lastgroup or 0].decode(errors="replace").strip() for one in comments]
        are_authors = [is_authors_path(path) and not path.endswith(("runtime", "runtime.js")) for path in paths]
        return cls(True, [0, *(one.start() for one in comments)], [not comments or is_webpack, *are_authors])

    def is_authors(self, offset: int) -> bool:
        return self._are_authors[bisect_right(self._starts, offset) - 1]


def is_bundlers_function(code: bytes, line_start: int, start: int) -> bool:
    """webpack marks the lines that it writes. For older browsers, an async function gets a generator inside it."""
    is_marked = start - line_start < _MINIFIED_LINE and _RUNTIME_LINE.match(code, line_start)
    return bool(
        is_marked
        or (code.startswith(b"function*", start) and _RUNS_A_GENERATOR.search(code, max(start - 40, 0), start))
    )
