"""Every command, from each layer that declares some."""

from functools import cache

from orchestrator.agent import commands as agent
from orchestrator.commands import (
    checks,
    comparing,
    history,
    machine,
    preview,
    publish,
    reading,
    review,
    share,
    sites,
    verdicts,
    workspace,
)
from orchestrator.commands.actions import ACTION_COMMANDS
from orchestrator.commands.groups import GROUPS
from orchestrator.commands.registry import Catalog, Command, declared_in
from orchestrator.frontends import commands as frontends
from orchestrator.testing import commands as testing
from orchestrator.web import commands as web

_MODULES = (
    verdicts,
    review,
    comparing,
    checks,
    sites,
    reading,
    preview,
    frontends,
    workspace,
    share,
    publish,
    testing,
    web,
    history,
    agent,
    machine,
)


@cache
def commands() -> Catalog:
    declared = [*(command for module in _MODULES for command in declared_in(module)), *ACTION_COMMANDS.values()]
    return {command.name: command for command in sorted(declared, key=lambda command: GROUPS.index(command.group))}


def routes() -> list[Command]:
    from orchestrator.commands import devtools

    return declared_in(devtools)
