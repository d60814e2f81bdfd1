"""A command is an annotated function that returns a `Reply`. This module must stay quick to import."""

import inspect
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args

from orchestrator.errors import Exit, Refusal
from orchestrator.workspace.settings import Settings, load_settings

if TYPE_CHECKING:
    from orchestrator.preview.live import Preview

SCHEMA_VERSION = 1

Caller = Literal["user", "agent", "mcp", "http", "scenario"]
Confirm = Callable[[str], Awaitable[bool]]


@dataclass(frozen=True)
class Reply:
    """`notices` go to standard error. `image` is a PNG, for a front end that can carry one."""

    text: str
    data: Mapping[str, Any] = field(default_factory=dict)
    exit_code: int = Exit.OK
    notices: tuple[str, ...] = ()
    image: bytes | None = None

    @classmethod
    def refusing(cls, refusal: Refusal) -> "Reply":
        error = {"code": refusal.code, "message": refusal.sentence}
        return cls("", {"error": error}, refusal.exit_code, (f"{refusal.code}: {refusal.sentence}",))

    @property
    def document(self) -> dict[str, Any]:
        return {"schema": SCHEMA_VERSION, **self.data}


@dataclass(frozen=True)
class Context:
    """`progress` is for notices along the way; `stream` is for a command whose output has no end.

    `confirm` puts a question to the user, and is None where there is nobody to ask. `overhear` gets the
    reply of each command that runs in this process, the agent's too.
    """

    workspace: Path
    env: Mapping[str, str]
    caller: Caller = "user"
    progress: Callable[[str], None] = lambda _: None
    stream: Callable[[str], None] = lambda _: None
    live: "Preview | None" = None
    confirm: Confirm | None = None
    overhear: Callable[[Reply], None] = lambda _: None

    def settings(self, **flags: object) -> Settings:
        return load_settings(self.workspace, self.env, **flags)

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
class Param:
    """`user_only`: it reaches beyond the workspace. `path_in` finds the path in a value that may do so."""

    help: str
    positional: bool = False
    flag: str | None = None
    metavar: str | None = None
    user_only: bool = False
    path_in: Callable[[str], str] | None = None


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Any
    default: Any
    about: Param

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def flag(self) -> str:
        return self.about.flag or f"--{self.name.replace('_', '-')}"


Handler = Callable[..., Coroutine[Any, Any, Reply]]
H = TypeVar("H", bound=Handler)


@dataclass(frozen=True)
class Command:
    """A `live` command runs inside the workspace's preview; any other, in the caller's process.

    One with a `route` (method and path) belongs to the DevTools HTTP API alone. One that
    `needs_confirmation` runs for another caller only when the user agrees.
    """

    name: str
    run: Handler
    group: str
    live: bool
    user_only: bool
    route: tuple[str, str] | None = None
    needs_confirmation: bool = False

    @property
    def help(self) -> str:
        return inspect.getdoc(self.run) or ""

    def written(self, arguments: Mapping[str, Any]) -> str:
        """As a user would type it."""
        import shlex

        words = [self.name]
        for parameter in self.parameters:
            value = arguments.get(parameter.name, parameter.default)
            on, _, off = parameter.flag.partition("/")
            if value is None or value == parameter.default:
                continue
            if isinstance(value, bool):
                words.append(on if value else off)
                continue
            for one in value if isinstance(value, list) else [value]:
                words += [str(one)] if parameter.about.positional else [on, str(one)]
        return shlex.join(words)

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        _context, *declared = inspect.signature(self.run).parameters.values()
        return tuple(
            Parameter(p.name, get_args(p.annotation)[0], p.default, get_args(p.annotation)[1]) for p in declared
        )


# In the order of the help, so the modules of one group stand together.
_MODULES = (
    "verdicts",
    "lint",
    "preview",
    "state",
    "hands",
    "expect",
    "workspace",
    "share",
    "publish",
    "code",
    "history",
    "agent",
    "terminal",
    "machine",
)
_COMMANDS: dict[str, Command] = {}
_ROUTES: dict[str, Command] = {}


def command(
    group: str, *, live: bool = False, user_only: bool = False, needs_confirmation: bool = False
) -> Callable[[H], H]:
    def declare(run: H) -> H:
        name = run.__name__.replace("_", "-")
        _COMMANDS[name] = Command(name, run, group, live, user_only, needs_confirmation=needs_confirmation)
        return run

    return declare


def route(method: str, path: str) -> Callable[[H], H]:
    def declare(run: H) -> H:
        _ROUTES[path] = Command(run.__name__, run, "DevTools", live=True, user_only=False, route=(method, path))
        return run

    return declare


def routes() -> list[Command]:
    import_module(f"{__package__}.devtools")
    return list(_ROUTES.values())


def commands() -> Mapping[str, Command]:
    modules = [import_module(f"{__package__}.{name}").__name__ for name in _MODULES]
    return dict(sorted(_COMMANDS.items(), key=lambda item: modules.index(item[1].run.__module__)))
