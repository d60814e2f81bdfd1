"""JSON as Chromium reads it in an extension: UTF-8, with a BOM, comments, \\x escapes and line breaks in strings."""

import json
import math
import re
from typing import Any

from manifest_adapters.records import KeyPath, ManifestError

MAX_DEPTH = 64
MAX_MANIFEST_BYTES = 1024 * 1024
MANIFEST_TOO_LARGE = "manifest.json is larger than the limit of 1 MB."

# An unclosed string or comment runs to the end, so that no text is scanned twice.
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TOKEN = re.compile(rf'{_STRING}|[{{}}\[\],:]|[^\s"{{}}\[\],:]+', re.DOTALL)
_NUMBER = re.compile(r"-?(?:\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|Infinity)|NaN")
_HEX_ESCAPE = re.compile(r"\\x([0-9a-fA-F]{2})|\\.", re.DOTALL)
_SMART_QUOTES = tuple("\u201c\u201d\u201e\u2018\u2019\u00ab\u00bb")


def read_object(data: bytes, file: str) -> tuple[dict[str, Any], str]:
    """The file's object, and its text with the comments blanked. Raises ManifestError."""
    text = _blank_comments(_decode(data, file), file)
    if not text.strip():
        raise ManifestError("invalid-manifest", f"{file} is empty; it must hold a JSON object.", file)
    _check_tokens(text, file)
    try:
        value = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise _fault(text, *_explain(error), file) from None
    if not isinstance(value, dict):
        start = len(text) - len(text.lstrip())
        raise _fault(text, start, "it must hold one JSON object, written between { and }", file)
    return value, text


def needs_chromium_leniency(data: bytes) -> bool:
    """Whether a readable file has block comments, \\x escapes or line breaks in strings: Firefox refuses them."""
    return any(
        token.startswith("/*") or (token.startswith('"') and (min(token) < " " or _standard_escapes(token) != token))
        for token in _STRING_OR_COMMENT.findall(data.decode("utf-8-sig"))
    )


def write(value: object) -> bytes:
    """Indented, unless that would take a manifest past its limit."""
    indented = _encode(json.dumps(value, ensure_ascii=False, indent=2) + "\n")
    if len(indented) <= MAX_MANIFEST_BYTES:
        return indented
    return _encode(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def lines_by_key_path(text: str) -> dict[KeyPath, int]:
    """The line of each key and list item in text that `read_object` returned."""
    lines: dict[KeyPath, int] = {}
    path: list[str | int] = []
    line, counted_to, previous = 1, 0, ""
    for match in _TOKEN.finditer(text):
        token = match[0]
        line += text.count("\n", counted_to, match.start())
        counted_to = match.start()
        if token in ("}", "]"):
            path.pop()
        elif previous in ("{", "[", ","):
            path[-1] = path[-1] + 1 if isinstance(path[-1], int) else json.loads(token, strict=False)
            lines[tuple(path)] = line
        if token in ("{", "["):
            path.append("" if token == "{" else -1)
        previous = token
    return lines


def _encode(text: str) -> bytes:
    # For half of a surrogate pair, which UTF-8 cannot hold, Python's escape is also JSON's.
    return text.encode("utf-8", "backslashreplace")


def _decode(data: bytes, file: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        message = f"{file} is not UTF-8 text (line {line}); save it with the UTF-8 encoding."
        raise ManifestError("invalid-manifest", message, file, line) from None


def _blank_comments(text: str, file: str) -> str:
    def blank(match: re.Match[str]) -> str:
        token = match[0]
        if token.startswith("/*") and not token[2:].endswith("*/"):
            raise _fault(text, match.start(), "this comment is never closed with */", file)
        return _standard_escapes(token) if token.startswith('"') else re.sub(r"[^\n]", " ", token)

    return _STRING_OR_COMMENT.sub(blank, text)


def _standard_escapes(string: str) -> str:
    return _HEX_ESCAPE.sub(lambda match: f"\\u00{match[1]}" if match[1] else match[0], string)


def _check_tokens(text: str, file: str) -> None:
    """Refuses what `json` would accept or choke on, and no browser reads."""
    depth = 0
    for match in _TOKEN.finditer(text):
        token = match[0]
        depth += (token in ("{", "[")) - (token in ("}", "]"))
        if depth > MAX_DEPTH:
            cause = f"it is nested deeper than the limit of {MAX_DEPTH} levels"
            raise _fault(text, match.start(), cause, file, "limit-exceeded")
        if (number := _NUMBER.match(token)) and not math.isfinite(float(number[0])):
            raise _fault(text, match.start(), f"{token[:20]} is not a number that JSON can hold", file)


def _explain(error: json.JSONDecodeError) -> tuple[int, str]:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if "trailing comma" in error.msg or (before.endswith(",") and rest.startswith(("}", "]"))):
        return error.doc.rindex(",", 0, error.pos + 1), "remove the trailing comma"
    return error.pos, _cause(error.msg, rest)


def _cause(complaint: str, rest: str) -> str:
    if "escape" in complaint:
        return "a backslash in a string must be doubled (in a path, write / instead)"
    if complaint.startswith("Unterminated"):
        return "this string is never closed"
    if not rest:
        return "it ends before every { and [ is closed"
    if rest.startswith("'"):
        return 'JSON takes double quotes ("), not single quotes'
    if rest.startswith(_SMART_QUOTES):
        return 'JSON takes straight double quotes ("), not smart quotes'
    if rest.startswith("\0"):
        return "it holds NUL bytes, so it is not UTF-8 text; save it with the UTF-8 encoding"
    if not rest[0].isprintable():
        return f"remove the invisible character U+{ord(rest[0]):04X}"
    if complaint.startswith("Extra data"):
        return "more text follows the end of the JSON"
    if "property name" in complaint:
        return "a key in double quotes is expected here"
    if "','" in complaint:
        return "a comma, a closing quote or a closing bracket is missing before this"
    if "':'" in complaint:
        return "a colon is missing after the key"
    return "a value is expected here: a string in double quotes, a number, true, false, null, a list or an object"


def _fault(text: str, offset: int, cause: str, file: str, code: str = "invalid-manifest") -> ManifestError:
    line = text.count("\n", 0, offset) + 1
    column = offset - text.rfind("\n", 0, offset)
    return ManifestError(code, f"{file} cannot be read at line {line}, column {column}: {cause}.", file, line, column)
