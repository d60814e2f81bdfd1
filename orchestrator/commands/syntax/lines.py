"""Whether a typed line is a command or a prompt for the agent.

A line is a command when it starts with a command's name and the rest can be that command's arguments. So
`verify --strict` is one, and `verify that the popup works` is not. A slip in either part costs no model call.
"""

import glob
import os
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from orchestrator import __version__
from orchestrator.commands.registry import FIRST_WORDS, Catalog, Command, Invocation
from orchestrator.commands.syntax import help as manual
from orchestrator.commands.syntax.grammar import (
    Arguments,
    choices_of,
    ends_in_free_text,
    flags_of,
    is_quoted,
    nearest,
    positionals,
    read_arguments,
    repeats,
)
from orchestrator.commands.syntax.parser import parse
from orchestrator.errors import Refusal, UsageError, unexpected
from orchestrator.harness.actions.action import action_from
from orchestrator.parameters import Parameter
from orchestrator.reply import Reply
from orchestrator.words import quote_word, without_comment

# Our own messages say `orchestrator verify`, and people paste them.
_LINE = re.compile(
    r"(?:orchestrator\s+)?(?P<shared>(?:--(?:json|debug)\s+)*)(?P<slash>/?)(?P<name>\S+)\s*(?P<rest>.*)", re.DOTALL
)
_PLAIN_WORD = re.compile(r"[^\W\d]+(['\u2019][^\W\d]+)?[.,;:!?]*")
_HEX = re.compile("[0-9a-f]{6,}")
# A quote that does not close at the end, another language's comment, or a flag with the wrong dashes.
_MAY_BE_NO_TEXT = re.compile(r"""^["'`\u2018\u201a\u201c\u201d\u201e\u00ab]|\s(#|//|/\*|;|--|[\u2013\u2014]\w)""")
_LONGEST_NAME = 40
_WORDS_IN_A_SENTENCE = 3


@dataclass(frozen=True)
class Prompt:
    text: str


def read_line(line: str, workspace: Path, commands: Catalog) -> Invocation | Prompt | Reply:
    """A `Reply` is help, or says what is wrong with a command. An `Invocation` is always for `workspace`."""
    line = line.removeprefix("\ufeff").strip()
    parts = _LINE.fullmatch(line)
    if parts is None:
        return Reply("")
    try:
        meaning = _meaning(parts, workspace, commands)
    except Refusal as refusal:
        return Reply.refusing(refusal)
    except OSError as error:
        return Reply.refusing(unexpected(error))
    return meaning or Prompt(line)


def after_new(line: str) -> str | None:
    """What follows `/new`, which may be the fresh conversation's first request. None for any other line."""
    first, *rest = line.split(maxsplit=1) or [""]
    return "".join(rest) if first.lower() == "/new" else None


def _meaning(parts: re.Match[str], workspace: Path, commands: Catalog) -> Invocation | Prompt | Reply | None:
    """None when the line is English."""
    name, rest, forced = parts["name"].lower(), parts["rest"], bool(parts["slash"])
    if name in ("help", "?", "--help", "-h"):
        return _help(rest.lower(), commands)
    if name == "--version":
        return Reply(f"orchestrator {__version__}")
    if name == "-c":
        raise UsageError("usage", "-C cannot change the workspace here. Start again in the other folder.")
    second, _, after = rest.partition(" ")
    if name in FIRST_WORDS and f"{name}-{second}" in commands:
        name, rest = f"{name}-{second}", after.strip()
    command = commands.get(name)
    if command is None:
        _refuse_slip(name, rest, forced, workspace, commands)
        return None
    if command.traits.takes_prompt and rest and not rest.startswith("--"):
        return _asked(rest, forced, commands)
    rest = without_comment(rest) if command.traits.action else rest
    arguments = read_arguments(command, parts["shared"] + rest)
    if "--help" in arguments.flags or "-h" in arguments.flags:
        return manual.explained(command)
    _refuse_bare_choice(command, arguments, workspace)
    if forced or _is_meant(command, rest, arguments, workspace):
        invocation = _invocation(command, arguments, workspace)
        _refuse_ambiguous_target(rest, arguments)
        _refuse_ambiguous_text(arguments)
        return invocation
    return None


def _help(topic: str, commands: Catalog) -> Reply | None:
    if not topic:
        return manual.overview(commands)
    if typed := next((command for command in commands.values() if command.typed == topic), None):
        return manual.explained(typed)
    meant = nearest(topic, commands) if len(topic) < _LONGEST_NAME and " " not in topic else None
    return manual.explained(commands[meant]) if meant else None


def _asked(rest: str, forced: bool, commands: Catalog) -> Prompt | None:
    """In `ask before deleting a note`, the first word is part of the request."""
    if is_quoted(rest) and rest[0] != "$":
        return Prompt(rest[1:-1])
    return Prompt(rest) if forced or rest.split()[0] in commands else None


def _is_meant(command: Command, rest: str, arguments: Arguments, workspace: Path) -> bool:
    if command.traits.could_be_prose and len(rest.split()) >= _WORDS_IN_A_SENTENCE and not is_quoted(rest):
        return not command.traits.could_be_prose(workspace)
    if rest.startswith("--") or ends_in_free_text(command):
        return True
    if "-" in command.name:
        # No sentence starts with such a name, unless it is about the command.
        return len(arguments.loose) < _WORDS_IN_A_SENTENCE and not rest.endswith("?")
    declared = positionals(command)
    if declared and repeats(declared[-1]):
        declared += declared[-1:] * len(arguments.loose)
    return len(arguments.loose) <= len(declared) and all(
        _can_be(parameter, word, workspace) for parameter, word in zip(declared, arguments.loose, strict=False)
    )


def _can_be(parameter: Parameter, word: str, workspace: Path) -> bool:
    if not _PLAIN_WORD.fullmatch(word) or _HEX.fullmatch(word):
        return True
    known = [path.name for path in workspace.iterdir()] if parameter.about.path_in else choices_of(parameter)
    return nearest(word, known) is not None


def _refuse_bare_choice(command: Command, arguments: Arguments, workspace: Path) -> None:
    """`verify firefox`, for `verify --engine firefox`."""
    if len(arguments.loose) != 1 or any(not p.about.path_in for p in positionals(command)):
        return
    (word,) = arguments.loose
    for flag, parameter in flags_of(command).items():
        if word in choices_of(parameter) and not (workspace / word).exists():
            raise UsageError("usage", f"Did you mean `{command.name} {flag} {word}`?")


def _refuse_ambiguous_target(rest: str, arguments: Arguments) -> None:
    """With --absent, a first word that is wrongly taken for an element makes a check that cannot fail."""
    if "--absent" not in arguments.flags or len(arguments.loose) != 2:
        return
    first, text = arguments.loose
    is_bare = re.search(rf"(^|\s){re.escape(first)}\s+{re.escape(text)}(\s|$)", rest)
    if first.isalpha() and is_bare and ((len(first) == 1 and first != "p") or " " in text):
        raise UsageError(
            "bad-arguments",
            f"{first!r} may be an element or the text's first word. Put the text in quotes: "
            f"{quote_word(f'{first} {text}')}, or {first} '{text}'.",
        )


def _refuse_ambiguous_text(arguments: Arguments) -> None:
    """With --absent, words that are wrongly taken for part of the text make a check that cannot fail."""
    text = arguments.unquoted_text
    if "--absent" in arguments.flags and (found := _MAY_BE_NO_TEXT.search(text)):
        raise UsageError(
            "bad-arguments",
            f"{text[found.start() :].strip()!r} may not be meant as text. "
            "Put the whole text in quotes, and start a comment with `# `.",
        )


def _refuse_slip(name: str, rest: str, forced: bool, workspace: Path, commands: Catalog) -> None:
    if len(name) > _LONGEST_NAME:
        return
    # `ask` takes any text, so every `task ...` would be a slip for it.
    known = {key: command for key, command in commands.items() if not command.traits.takes_prompt}
    words = [name, *rest.split()]
    for count in (2, 3):
        if (joined := "-".join(words[:count])) in known and len(words) <= count + 1:
            raise _unknown(" ".join(words[:count]), joined)
    surely_a_command = name.startswith("preview-") or (forced and name.replace("-", "").isalpha() and not rest)
    meant = nearest(name, [*known, "help", "exit"], 0.6 if surely_a_command or rest.startswith("--") else 0.8)
    if meant in known:
        slipped = _is_meant(known[meant], rest, read_arguments(known[meant], rest), workspace)
        # `templates are hard to find` has a plural for its subject.
        if slipped and not (name == f"{meant}s" and len(words) > _WORDS_IN_A_SENTENCE):
            raise _unknown(name, meant)
    elif not rest and (meant or surely_a_command):
        raise _unknown(name, meant)


def _unknown(name: str, meant: str | None) -> UsageError:
    advice = f"Did you mean `{meant}`?" if meant and meant != name else "`help` lists them."
    return UsageError("usage", f"There is no command `{name}`. {advice}")


def _invocation(command: Command, arguments: Arguments, workspace: Path) -> Invocation:
    # Only a path is expanded: the `*` of a URL or a selector is not for files. The last argument may repeat.
    are_paths = [parameter.about.path_in is not None for parameter in positionals(command)] or [False]
    loose = [
        one
        for at, word in enumerate(arguments.loose)
        for one in (_expanded(word, workspace) if are_paths[min(at, len(are_paths) - 1)] else [word])
    ]
    takes_path = {flag for flag, parameter in flags_of(command).items() if parameter.about.path_in}
    flags = [_from_home(word) if flag in takes_path else word for flag, word in pairwise(["", *arguments.flags])]
    try:
        words = ["-C", str(workspace), command.name, *flags, *(["--", *loose] if loose else [])]
        parsed = parse(words, {command.name: command})
    except UsageError as error:
        raise UsageError("usage", error.message.replace("`orchestrator --help`", f"`help {command.name}`")) from None
    assert isinstance(parsed, Invocation), "only --help and --version make Typer answer for itself"
    if kind := command.traits.action:
        action_from(kind, parsed.arguments)  # Refuses bad arguments.
    return parsed


def _expanded(word: str, workspace: Path) -> list[str]:
    """As a shell would expand it."""
    path = _from_home(word)
    return sorted(glob.glob(path, root_dir=workspace) if "*" in path else ()) or [path]  # noqa: PTH207


def _from_home(word: str) -> str:
    return os.fspath(Path.home() / word[2:]) if word.startswith("~/") else word
