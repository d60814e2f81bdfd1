"""Quoting on a typed line or a scenario's line, where no shell splits the words."""

import re
import shlex

from orchestrator.errors import UsageError

QUOTED = r"""\$'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|'[^']*'"""
# What an editor may make of straight quotes: both of them, or only one.
CURLY_QUOTED = (
    '[\u201c\u201d\u201e][^\u201c\u201d]*[\u201c\u201d]|\u201c[^"]*"|"[^"\u201c]*\u201d'
    "|\u00ab[^\u00bb]*\u00bb|[\u2018\u201a].*?[\u2018\u2019](?!\\w)"
)

_NEEDS_NO_QUOTES = re.compile(r"(?!#$)[\w#.:/@%+=,*][\w#.:/@%+=,*-]*")
# A quote inside a word is an apostrophe.
_TEXT_OR_COMMENT = re.compile(rf"\\.|(?<!\w)(?:{QUOTED}|{CURLY_QUOTED})|(?P<comment>(?<!\S)#(?:\s.*)?$)", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:[xuU][0-9a-fA-F]*|[\\'nrt])")


class UnclosedQuote(UsageError):
    pass


def split_words(line: str) -> list[str]:
    """As a shell would, `$'a\\nb'` included. But `#` starts no comment, so that `#save` needs no quotes."""
    try:
        return shlex.split(re.sub(rf"\\.|{QUOTED}", _without_escapes, line, flags=re.DOTALL))
    except UnicodeDecodeError as error:
        raise UsageError("usage", f"An escape inside $'...' cannot be read: {error.reason}.") from None
    except ValueError as error:
        raise UnclosedQuote("usage", f"{error}: put text that holds a quote inside the other kind.") from None


def without_comment(line: str) -> str:
    """A comment starts at a `#` that stands alone, outside quotes. `#save` is a selector."""
    comment = next((found for found in _TEXT_OR_COMMENT.finditer(line) if found["comment"]), None)
    return line[: comment.start()].rstrip() if comment else line


def quote_word(word: str) -> str:
    """The shortest form that `split_words` reads back as `word`. It never holds a line break."""
    if _NEEDS_NO_QUOTES.fullmatch(word):
        return word
    if not word.isprintable():
        escaped = (letter if letter.isprintable() and letter != "\\" else ascii(letter)[1:-1] for letter in word)
        return "$'" + "".join(escaped).replace("'", "\\'") + "'"
    if "'" not in word:
        return f"'{word}'"
    return '"' + re.sub(r'(["\\])', r"\\\1", word) + '"'


def _without_escapes(found: re.Match[str]) -> str:
    if not found[0].startswith("$"):
        return found[0]
    return shlex.quote(_ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), found[0][2:-1]))
