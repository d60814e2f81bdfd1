"""What the package and its server both know."""

from dataclasses import dataclass
from typing import Annotated

from orchestrator.commands.registry import Catalog, Command
from orchestrator.harness.network.rules import NO_NETWORK_OPTIONS, NetworkOptions
from orchestrator.parameters import Param

PROTOCOL = 1
"""A package that has been committed must work with a later orchestrator, or be told that it cannot."""


@dataclass(frozen=True)
class Choices:
    """What is installed, and the pages and the browser that it meets."""

    path: Annotated[str | None, Param("The extension's folder or archive.")] = None
    network: NetworkOptions = NO_NETWORK_OPTIONS


def runnable(commands: Catalog) -> dict[str, Command]:
    """The others are for a person at a keyboard, or never end."""
    return {name: one for name, one in commands.items() if not one.traits.user_only}
