"""What Tab offers."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import get_args

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from orchestrator.commands.registry import Command, Parameter, commands
from orchestrator.errors import Refusal
from orchestrator.frontends.grammar import (
    SHARED_FLAGS,
    choices_of,
    flags_of,
    positionals,
    read_arguments,
    repeats,
    takes_value,
)
from orchestrator.frontends.help import summary
from orchestrator.history.api import History
from orchestrator.preview.site import fixture_pages
from orchestrator.reports.text import one_line, printable
from orchestrator.workspace.settings import OPENABLE, Surface
from orchestrator.workspace.starters import starters

_CHECKPOINTS_OFFERED = 200
_WORDS_OF = {
    "area": ("local", "sync", "session"),
    "realm": ("background", "guest", "surface", *get_args(Surface)),
    "open": OPENABLE,
}

Offers = Mapping[str, str]
"""Each word, with what to show beside it."""


class LineCompleter(Completer):
    def __init__(self, history: History, own_words: Offers) -> None:
        self._history = history
        self._own_words = own_words

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        before, _, word = document.text_before_cursor.lstrip().rpartition(" ")
        with suppress(Refusal, OSError):
            for offer, about in self._offers(before, word).items():
                if offer.startswith(word) and offer == printable(offer):
                    written = offer.replace(" ", "\\ ")
                    yield Completion(written, -len(word), offer, printable(one_line(about)))

    def _offers(self, before: str, word: str) -> Offers:
        name, _, rest = before.removeprefix("/").partition(" ")
        if name in ("", "help"):
            names = {"/" * word.startswith("/") + key: summary(command) for key, command in commands().items()}
            return names if name else {**names, **self._own_words}
        command = commands().get(name)
        if command is None:
            return self._paths(word) if word else {}
        flags = flags_of(command)
        flag = flags.get(before.split()[-1])
        if flag and takes_value(flag):
            return self._values(command, flag, word)
        declared, given = positionals(command), len(read_arguments(command, rest).loose)
        awaited = declared[given:] or [parameter for parameter in declared if repeats(parameter)]
        if awaited and not word.startswith("-"):
            return self._values(command, awaited[0], word)
        return {**{key: parameter.about.help for key, parameter in flags.items()}, **SHARED_FLAGS}

    def _values(self, command: Command, parameter: Parameter, word: str) -> Offers:
        match command.name, parameter.name:
            case "restore" | "rewind", "id":
                taken = self._history.checkpoints(_CHECKPOINTS_OFFERED)
                return {str(one.id): one.message for one in taken if one.first_of_turn or command.name == "restore"}
            case "resume-branch", "id":
                left = [*self._history.branches(), *self._history.branches("conversation")]
                return {str(branch.id): branch.prompt or "" for branch in left}
            case "template", "words":
                return {"list": "", **{starter.slug: starter.summary for starter in starters()}}
            case _, "fixture":
                return dict.fromkeys([*fixture_pages(), "list"], "")
        if parameter.about.path_in:
            return self._paths(word)
        return dict.fromkeys(choices_of(parameter) or _WORDS_OF.get(parameter.name, ()), "")

    def _paths(self, word: str) -> Offers:
        folder, slash, start = word.rpartition("/")
        entries = sorted((self._history.workspace / (folder + slash)).iterdir())
        shown = [entry for entry in entries if start or not entry.name.startswith(".")]
        return dict.fromkeys((f"{folder}{slash}{entry.name}{'/' * entry.is_dir()}" for entry in shown), "")
