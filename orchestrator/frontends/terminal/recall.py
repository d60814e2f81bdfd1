"""The lines that Up and Ctrl-R bring back, kept with the workspace."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from prompt_toolkit.history import History

from engines.masking import Keys
from orchestrator.commands.syntax.grammar import nearest, read_arguments
from orchestrator.errors import Refusal
from orchestrator.frontends.catalog import commands
from orchestrator.workspace.kept.copies import TERMINAL
from orchestrator.workspace.kept.folder import kept_folder
from orchestrator.workspace.kept.spare import update_spare
from orchestrator.workspace.state import write_private

_FORMAT = 1
_LINES_KEPT = 1000
_LONGEST_LINE = 10_000


class Recall(History):
    def __init__(self, workspace: Path, env: Mapping[str, str]) -> None:
        super().__init__()
        self._workspace = workspace
        self._keys = Keys(env)
        self._stored()

    def load_history_strings(self) -> Iterable[str]:
        return reversed(self._stored())

    def store_string(self, string: str) -> None:
        if string.startswith(" ") or len(string) > _LONGEST_LINE or self._keys.hide(string) != string:
            return
        # The line itself must run though it cannot be kept.
        with suppress(OSError, Refusal):
            lines = [*self._stored(), _without_secret_argument(string)][-_LINES_KEPT:]
            folder = kept_folder(self._workspace, create=True)
            write_private(folder / TERMINAL, {"format": _FORMAT, "lines": lines})
            update_spare(self._workspace, folder, [TERMINAL])

    def _stored(self) -> list[str]:
        """Read each time, since another terminal may have added to it."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            path = kept_folder(self._workspace) / TERMINAL
            stored = json.loads(path.read_bytes())
            if stored["format"] > _FORMAT:
                raise Refusal("newer-format", f"A newer orchestrator wrote {path}: upgrade, or remove that file.")
            return [str(line) for line in stored["lines"]]
        return []


def _without_secret_argument(line: str) -> str:
    """Only the page knows which field holds a password, so nothing that is typed into one is kept.

    That holds for a slip in the command's name as well.
    """
    for name in re.finditer(r"\bp\w+ t\w+|[\w-]{9,16}", line, re.IGNORECASE):
        command = commands().get(nearest(name[0].lower(), commands()) or "")
        if command and any(parameter.about.secret for parameter in command.parameters):
            arguments = read_arguments(command, line[name.end() :])
            target = arguments.loose[0] if len(arguments.loose) == 2 else ""
            return " ".join(filter(None, [line[: name.end()], f'"{target}"' if " " in target else target])) + " "
    return line
