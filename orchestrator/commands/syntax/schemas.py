"""Validation and JSON Schema for a command's arguments, from its declaration."""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from orchestrator.commands.registry import Command
from orchestrator.commands.syntax.grammar import repeats
from orchestrator.errors import UsageError

Model = TypeVar("Model", bound=BaseModel)


@cache
def arguments_model(command: Command) -> type[BaseModel]:
    fields: dict[str, Any] = {
        parameter.name: (
            parameter.type,
            Field(... if parameter.required else parameter.default, description=parameter.about.help),
        )
        for parameter in command.parameters
    }
    return create_model(command.name, __config__=ConfigDict(extra="forbid", coerce_numbers_to_str=True), **fields)


def validated(command: Command, given: Mapping[str, Any]) -> dict[str, Any]:
    """One string stands for a list of one, as in `{"message": "popup works"}`."""
    lists = {parameter.name for parameter in command.parameters if repeats(parameter)}
    given = {name: [value] if name in lists and isinstance(value, str) else value for name, value in given.items()}
    # By its pairs, since `dict` would take an argument named `keys` for the method.
    return dict(iter(checked(arguments_model(command), given)))


def checked(model: type[Model], given: Mapping[str, Any]) -> Model:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise bad_arguments(error) from None


def bad_arguments(error: ValidationError) -> UsageError:
    faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
    return UsageError("bad-arguments", f"{faults}.")
