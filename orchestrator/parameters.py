"""The arguments of a command or an action, read from its annotations."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, get_args, get_origin

Offers = Mapping[str, str]
"""The words that Tab completes, each with what to show beside it."""


@dataclass(frozen=True)
class Param:
    """What an `Annotated` argument declares about itself."""

    help: str
    positional: bool = False
    flag: str | None = None
    metavar: str | None = None
    user_only: bool = False
    """It reaches beyond the workspace."""
    path_in: Callable[[str], str] | None = None
    """Finds the path in a value that holds one."""
    free_text: bool = False
    """As the last positional argument, it takes the rest of a typed line, with no quotes."""
    secret: bool = False
    """It may be a password, so the terminal's history leaves it out."""
    narrows_verdict: bool = False
    """With it, a PASS says less than that of plain `verify`."""
    offers: Callable[[Path], Offers] | None = None
    """Given the workspace."""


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


def offering(*words: str) -> Callable[[Path], Offers]:
    return lambda _workspace: dict.fromkeys(words, "")


def parameters_of(declaration: Callable[..., object]) -> tuple[Parameter, ...]:
    """Of a function or a dataclass. An argument that is itself a dataclass is an option group, and is flattened."""
    found: list[Parameter] = []
    for declared in _declared(declaration):
        if _is_group(declared):
            found += parameters_of(declared.annotation)
            continue
        kind, about = get_args(declared.annotation)
        # A frozen value holds a tuple. Typer and JSON give a list, or nothing.
        kind, default = (list[str] | None, None) if _is_tuple(declared) else (kind, declared.default)
        found.append(Parameter(declared.name, kind, default, about))
    return tuple(found)


def grouped(declaration: Callable[..., object], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The keyword arguments for `declaration`, from those of its flattened parameters."""
    keywords: dict[str, Any] = {}
    for declared in _declared(declaration):
        if _is_group(declared):
            keywords[declared.name] = declared.annotation(**grouped(declared.annotation, arguments))
        elif declared.name in arguments:
            value = arguments[declared.name]
            keywords[declared.name] = tuple(value or ()) if _is_tuple(declared) else value
    return keywords


def flattened(value: Any) -> dict[str, Any]:
    """The reverse of `grouped`, for an instance of a dataclass."""
    arguments: dict[str, Any] = {}
    for field in fields(value):
        one = getattr(value, field.name)
        if is_dataclass(one):
            arguments |= flattened(one)
        else:
            arguments[field.name] = (list(one) or None) if isinstance(one, tuple) else one
    return arguments


def written_arguments(
    parameters: Sequence[Parameter], arguments: Mapping[str, Any], quote: Callable[[str], str]
) -> list[str]:
    """As a user would type them. Those that have their default value are left out."""
    words: list[str] = []
    for parameter in parameters:
        value = arguments.get(parameter.name, parameter.default)
        on, _, off = parameter.flag.partition("/")
        if value is None or value == parameter.default:
            continue
        if isinstance(value, bool):
            words.append(on if value else off)
            continue
        for one in map(str, value if isinstance(value, list) else [value]):
            if parameter.about.positional:
                words.append(quote(one))
            else:
                words += [f"{on}={quote(one)}"] if one.startswith("-") else [on, quote(one)]
    return words


def _declared(declaration: Callable[..., object]) -> Iterator[inspect.Parameter]:
    """A command's first argument is its context, which no caller gives."""
    return (one for one in inspect.signature(declaration).parameters.values() if one.name != "context")


def _is_group(declared: inspect.Parameter) -> bool:
    return isinstance(declared.annotation, type) and is_dataclass(declared.annotation)


def _is_tuple(declared: inspect.Parameter) -> bool:
    return get_origin(get_args(declared.annotation)[0]) is tuple
