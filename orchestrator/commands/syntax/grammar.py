"""What follows a command's name on a typed line, where no shell asks for quotes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Literal, get_args, get_origin

from orchestrator.commands.registry import Command
from orchestrator.parameters import Parameter
from orchestrator.words import CURLY_QUOTED, QUOTED, UnclosedQuote, split_words

SHARED_FLAGS = {
    "--json": "Print one JSON document.",
    "--debug": "Show the traceback of an error.",
    "--help": "List the arguments.",
}

_WORD = re.compile(rf"(?:{QUOTED}|(?<!\S)(?:{CURLY_QUOTED})|\\.|\S)+", re.DOTALL)
_FLAG = re.compile(r"--[a-zA-Z][\w-]*(=.*)?|-[a-zA-Z]", re.DOTALL)


@dataclass(frozen=True)
class Arguments:
    """`flags` holds each flag and its value. `loose` holds what is left for the positional parameters."""

    flags: tuple[str, ...]
    loose: tuple[str, ...]
    unquoted_text: str = ""
    """The last of `loose`, if that is free text with no quotes around it."""


def positionals(command: Command) -> list[Parameter]:
    return [parameter for parameter in command.parameters if parameter.about.positional]


def flags_of(command: Command) -> dict[str, Parameter]:
    return {flag: p for p in command.parameters if not p.about.positional for flag in p.flag.split("/")}


def choices_of(parameter: Parameter) -> list[str]:
    kinds = [kind for kind in _kinds(parameter) if get_origin(kind) is Literal]
    return [choice for kind in kinds for choice in get_args(kind)]


def takes_value(parameter: Parameter) -> bool:
    return bool not in _kinds(parameter)


def repeats(parameter: Parameter) -> bool:
    return any(get_origin(kind) is list for kind in _kinds(parameter))


def _kinds(parameter: Parameter) -> tuple[Any, ...]:
    return (parameter.type, *get_args(parameter.type))


def ends_in_free_text(command: Command) -> bool:
    return any(last.about.free_text for last in positionals(command)[-1:])


def nearest(word: str, known: Iterable[str], cutoff: float = 0.8) -> str | None:
    """What `word` may be a slip for. Swapped letters count, which a ratio misses in a short word."""
    known = list(known)
    swapped = [one for one in known if sorted(one) == sorted(word) and one[0] == word[0]]
    return next(iter(swapped or get_close_matches(word, known, n=1, cutoff=cutoff)), None)


def is_quoted(text: str) -> bool:
    return bool(re.fullmatch(f"{QUOTED}|{CURLY_QUOTED}", text, re.DOTALL))


def read_arguments(command: Command, text: str) -> Arguments:
    """Free text, such as a selector or a script, is taken as typed, from between the flags around it."""
    found = list(_WORD.finditer(text))
    words = [word[0] for word in found]
    free = ends_in_free_text(command)
    before_free = len(positionals(command)) - 1
    flags: list[str] = []
    loose: list[str] = []
    at, flags_ended = 0, False
    while at < len(words):
        if words[at] == "--" and not flags_ended:
            at, flags_ended = at + 1, True
        elif not flags_ended and (length := _flag_length(command, words, at, known_only=free and bool(loose))):
            flags += map(_unquoted, words[at : at + length])
            at += length
        elif free and len(loose) == before_free:
            end = len(words) if flags_ended else _start_of_last_flags(command, words, at)
            typed = text[found[at].start() : found[end - 1].end()]
            flags += map(_unquoted, words[end:])
            return Arguments(tuple(flags), (*loose, _as_typed(typed)), "" if is_quoted(typed) else typed)
        else:
            loose.append(_as_typed(words[at]) if free else _unquoted(words[at]))
            at += 1
    return Arguments(tuple(flags), tuple(loose))


def _flag_length(command: Command, words: list[str], at: int, *, known_only: bool) -> int:
    """How many words the flag at `at` spans, or 0 for no flag. A mistyped one spans what the right one would."""
    if not _FLAG.fullmatch(words[at]):
        return 0
    name, has_value, _ = words[at].partition("=")
    declared = flags_of(command)
    meant = nearest(name, [*declared, *SHARED_FLAGS])
    if meant is None:
        return 0 if known_only else 1
    return 2 if meant in declared and takes_value(declared[meant]) and not has_value else 1


def _start_of_last_flags(command: Command, words: list[str], first: int) -> int:
    end = len(words)
    while True:
        lengths = [n for n in (2, 1) if end - n > first and _flag_length(command, words, end - n, known_only=True) == n]
        if not lengths:
            return end
        end -= lengths[0]


def _as_typed(text: str) -> str:
    return _unquoted(text) if is_quoted(text) else text


def _unquoted(word: str) -> str:
    """A lone quote is an apostrophe."""
    if re.fullmatch(CURLY_QUOTED, word, re.DOTALL):
        return word[1:-1]
    try:
        return " ".join(split_words(word))
    except UnclosedQuote:
        return word
