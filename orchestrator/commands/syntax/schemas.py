"""Validation and JSON Schema for a command's arguments, from its declaration."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from orchestrator.commands.registry import Command
from orchestrator.commands.syntax.grammar import repeats
from orchestrator.errors import UsageError
from orchestrator.parameters import Parameter, grouped, parameters_of

Model = TypeVar("Model", bound=BaseModel)
Group = TypeVar("Group")


@cache
def arguments_model(command: Command) -> type[BaseModel]:
    return _model(command.name, command.parameters)


def _model(name: str, parameters: Sequence[Parameter]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        parameter.name: (
            parameter.type,
            Field(... if parameter.required else parameter.default, description=parameter.about.help),
        )
        for parameter in parameters
    }
    return create_model(name, __config__=ConfigDict(extra="forbid", coerce_numbers_to_str=True), **fields)


def validated(command: Command, given: Mapping[str, Any]) -> dict[str, Any]:
    return _validated(arguments_model(command), command.parameters, given)


def validated_group(group: type[Group], given: Mapping[str, Any]) -> Group:
    """An option group, from its flattened arguments."""
    parameters = parameters_of(group)
    return group(**grouped(group, _validated(_model(group.__name__, parameters), parameters, given)))


def _validated(model: type[BaseModel], parameters: Sequence[Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """One string stands for a list of one, as in `{"message": "popup works"}`."""
    lists = {parameter.name for parameter in parameters if repeats(parameter)}
    given = {name: [value] if name in lists and isinstance(value, str) else value for name, value in given.items()}
    # By its pairs, since `dict` would take an argument named `keys` for the method.
    return dict(iter(checked(model, given)))


def checked(model: type[Model], given: Mapping[str, Any]) -> Model:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise bad_arguments(error) from None


def bad_arguments(error: ValidationError) -> UsageError:
    faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
    return UsageError("bad-arguments", f"{faults}.")
