"""Each of the harness's actions, as a command of the live preview."""

import inspect
from types import ModuleType
from typing import Any

from orchestrator.commands import options
from orchestrator.commands.registry import Command, CommandContext, Traits
from orchestrator.harness.actions import (
    bursts,
    clock,
    cookies,
    expecting,
    expecting_effects,
    expecting_elements,
    expecting_legibility,
    expecting_reaction,
    expecting_screenshots,
    filling,
    interacting,
    lifecycle,
    reading,
    showing,
    state,
    triggers,
)
from orchestrator.harness.actions.action import Action, action_from
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.parameters import parameters_of
from orchestrator.reply import Reply

_CORE = (
    *(state.ListErrors, state.ListLogs, state.ReadStorage, state.Trace),
    *(showing.Open, showing.Navigate, reading.Describe, reading.ReadText, reading.Screenshot),
    *(interacting.Click, interacting.Type, interacting.Press, interacting.Evaluate, expecting.ExpectText),
)


async def do_live(
    context: CommandContext, action: Action[Outcome], engine: options.Engine = None, headed: options.Headed = False
) -> Reply:
    from orchestrator.reports.combined import combined
    from orchestrator.reports.outcomes import outcome_reply

    if answer := action.answer_without_browser():
        return outcome_reply(answer)
    context.preview.headed |= headed
    return combined(await context.preview.do(action, context.settings(engine=engine), context.env))


def _where(engine: options.Engine = None, headed: options.Headed = False) -> None:
    """The arguments that a command has beside its action's."""


def _command(kind: type[Action[Any]]) -> Command:
    async def run(
        context: CommandContext, engine: options.Engine = None, headed: options.Headed = False, **arguments: Any
    ) -> Reply:
        return await do_live(context, action_from(kind, arguments), engine, headed)

    engine, headed = parameters_of(_where)
    parameters = (*parameters_of(kind), engine, *[headed] * kind.takes_headed)
    return Command(
        kind.command,
        inspect.getdoc(kind) or "",
        kind.group,
        parameters,
        run,
        Traits(live=True, action=kind, reads_only=kind.reads_only, core=kind in _CORE),
    )


def _actions_in(module: ModuleType) -> list[type[Action[Any]]]:
    classes = (one for one in vars(module).values() if isinstance(one, type) and one.__module__ == module.__name__)
    return [one for one in classes if issubclass(one, Action) and hasattr(one, "command")]


# In the order of the help.
_MODULES = (
    state,
    showing,
    reading,
    interacting,
    triggers,
    clock,
    bursts,
    filling,
    lifecycle,
    cookies,
    expecting,
    expecting_elements,
    expecting_legibility,
    expecting_screenshots,
    expecting_effects,
    expecting_reaction,
)
ACTION_COMMANDS = {kind.command: _command(kind) for module in _MODULES for kind in _actions_in(module)}
