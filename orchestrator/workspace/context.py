"""Where a command runs, for whom, and how it can reach them."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from orchestrator.workspace.settings import Output, Settings, load_settings

Caller = Literal["user", "agent", "mcp", "http", "scenario"]
Confirm = Callable[[str], Awaitable[bool]]


@dataclass(frozen=True)
class Context:
    """`progress` is for notices along the way; `stream` is for a command whose output has no end.

    `confirm` puts a question to the user, and is None where there is nobody to ask.
    """

    workspace: Path
    env: Mapping[str, str]
    caller: Caller = "user"
    progress: Callable[[str], None] = lambda _: None
    stream: Callable[[str], None] = lambda _: None
    confirm: Confirm | None = None
    owns_screen: bool = False
    """The command is a whole process, so it may draw a bar on standard error."""
    built: tuple[Output, ...] = ()
    """What `--build` has made for this command."""

    def settings(self, **flags: object) -> Settings:
        return replace(load_settings(self.workspace, self.env, **flags), built=self.built)
