"""A command is an annotated function that returns a `Reply`. This module must stay quick to import."""

import inspect
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal

from orchestrator.parameters import Parameter, grouped, parameters_of, written_arguments
from orchestrator.reply import Reply
from orchestrator.workspace.context import Context

if TYPE_CHECKING:
    from orchestrator.harness.actions.action import Action
    from orchestrator.preview.live import Preview

FIRST_WORDS = ("site",)
"""A command named `site-record` is typed as `site record`."""

Handler = Callable[..., Coroutine[Any, Any, Reply]]
Catalog = Mapping[str, "Command"]
"""Commands by name, in the order of the help."""


@dataclass(frozen=True)
class CommandContext(Context):
    """`overhear` gets the reply of each command that runs in this process, the agent's too."""

    commands: Catalog = field(default_factory=dict)
    live: "Preview | None" = None
    overhear: Callable[[Reply], None] = lambda _: None

    @property
    def preview(self) -> "Preview":
        assert self.live is not None, "only a command declared live has a preview"
        return self.live


@dataclass(frozen=True)
class Invocation:
    """A command line, parsed."""

    name: str
    arguments: Mapping[str, Any]
    live: bool
    directory: str
    as_json: bool
    debug: bool


@dataclass(frozen=True)
class Traits:
    """All that a front end or the agent may need to know of a command. None of them goes by its name."""

    live: bool = False
    """It runs inside the workspace's preview, and not in the caller's process."""
    user_only: bool = False
    needs_confirmation: bool = False
    """It runs for another caller only when the user agrees."""
    exposes: Callable[[Mapping[str, Any]], str] | None = None
    """Given the arguments, what the user is told when asked. If that is empty, the Code tab does not ask its typist."""
    route: tuple[str, str] | None = None
    """A method and a path: it belongs to the DevTools HTTP API alone."""
    action: "type[Action[Any]] | None" = None
    """It does this action, and so may be a scenario's line."""
    verdict: Literal["whole", "partial"] | None = None
    """It gives a verdict. A partial one rests on one browser."""
    reads_only: bool = False
    """It changes neither the workspace nor the extension's state."""
    replaces_files: bool = False
    """It may overwrite or remove the user's files."""
    takes_prompt: bool = False
    """Its text is a request to the agent."""
    could_be_prose: Callable[[Path], bool] | None = None
    """Its name also starts sentences. This says whether a sentence is the likelier, given the workspace."""
    own_process: bool = False
    """It runs until Ctrl-C, replaces the signal handlers, or needs the keyboard."""
    not_at_prompt: str | None = None
    """Why the terminal does not run it."""
    runs_as_user_in_tab: bool = False
    """It reaches nothing beyond the workspace, so the Code tab runs it with the user's rights."""
    writes_anywhere: bool = False
    """It writes files that its arguments do not name."""
    shows_edits: bool = False
    """Its text is what the agent's CHANGES.md holds."""
    core: bool = False
    """It is a tool of its own even for a model that cannot take one for each command."""


ORDINARY, LIVE, USER_ONLY = Traits(), Traits(live=True), Traits(user_only=True)
READS_ONLY = Traits(reads_only=True)


@dataclass(frozen=True, eq=False)
class Command:
    """`run` takes a context, and a keyword argument for any of `parameters`."""

    name: str
    help: str
    group: str
    parameters: tuple[Parameter, ...]
    run: Handler
    traits: Traits

    @property
    def typed(self) -> str:
        first, _, second = self.name.partition("-")
        return f"{first} {second}" if first in FIRST_WORDS else self.name

    def written(self, arguments: Mapping[str, Any]) -> str:
        """As a user would type it in a shell."""
        import shlex

        return " ".join([self.typed, *written_arguments(self.parameters, arguments, shlex.quote)])

    def variant(self, name: str, help: str, traits: Traits, **fixed: object) -> "Command":
        """The same command under another name, with some of its arguments given already."""
        remaining = tuple(parameter for parameter in self.parameters if parameter.name not in fixed)

        async def run(context: CommandContext, **arguments: Any) -> Reply:
            return await self.run(context, **arguments, **fixed)

        return replace(self, name=name, help=help, parameters=remaining, run=run, traits=traits)


def command(group: str, traits: Traits = ORDINARY) -> Callable[[Handler], Command]:
    """The function's name, docstring and annotated arguments become the command's."""

    def declare(function: Handler) -> Command:
        async def run(context: CommandContext, **arguments: Any) -> Reply:
            return await function(context, **grouped(function, arguments))

        name = function.__name__.replace("_", "-")
        return Command(name, inspect.getdoc(function) or "", group, parameters_of(function), run, traits)

    return declare


def declared_in(module: ModuleType) -> list[Command]:
    return [value for value in vars(module).values() if isinstance(value, Command)]
