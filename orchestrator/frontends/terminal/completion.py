"""What Tab offers."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from orchestrator.commands.syntax.grammar import (
    SHARED_FLAGS,
    choices_of,
    flags_of,
    positionals,
    read_arguments,
    repeats,
    takes_value,
)
from orchestrator.commands.syntax.help import summary
from orchestrator.errors import Refusal
from orchestrator.frontends.catalog import commands
from orchestrator.parameters import Offers, Parameter
from orchestrator.text import one_line, printable


class LineCompleter(Completer):
    def __init__(self, workspace: Path, own_words: Offers) -> None:
        self._workspace = workspace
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
            return self._values(flag, word)
        declared, given = positionals(command), len(read_arguments(command, rest).loose)
        awaited = declared[given:] or [parameter for parameter in declared if repeats(parameter)]
        if awaited and not word.startswith("-"):
            return self._values(awaited[0], word)
        return {**{key: parameter.about.help for key, parameter in flags.items()}, **SHARED_FLAGS}

    def _values(self, parameter: Parameter, word: str) -> Offers:
        if parameter.about.offers:
            return parameter.about.offers(self._workspace)
        if parameter.about.path_in:
            return self._paths(word)
        return dict.fromkeys(choices_of(parameter), "")

    def _paths(self, word: str) -> Offers:
        folder, slash, start = word.rpartition("/")
        entries = sorted((self._workspace / (folder + slash)).iterdir())
        shown = [entry for entry in entries if start or not entry.name.startswith(".")]
        return dict.fromkeys((f"{folder}{slash}{entry.name}{'/' * entry.is_dir()}" for entry in shown), "")
