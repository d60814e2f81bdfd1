"""One turn of the agent. This module must import without the `agent` extra."""

import asyncio
from collections.abc import Callable
from importlib import import_module

from engines.masking import Keys
from orchestrator.agent.allowance import Allowance
from orchestrator.agent.events import Event
from orchestrator.agent.settings import ModelChoice, choose_model
from orchestrator.commands.registry import CommandContext
from orchestrator.errors import Refusal, UsageError
from orchestrator.reply import Reply


async def run_turn(
    context: CommandContext, prompt: str, on_event: Callable[[Event], None], *, new: bool = False
) -> Reply:
    """The model's words come as events, and are `data["answer"]`. The reply's text is our own line on the verdict.

    A refusal is returned, not raised. Cancelling ends the turn with its work kept. `new` starts a fresh conversation.
    """
    try:
        if not prompt.strip():
            raise UsageError("usage", "The prompt is empty: say what you want done.")
        choice = choose_model(context.env)
        allowance = Allowance(context.env)
        if refusal := allowance.standing().lock:
            raise refusal
        await asyncio.to_thread(_import_agent, choice)
        from orchestrator.agent.loop import TurnLoop

        return await TurnLoop(context, choice, allowance, on_event).run(prompt, new)
    except Refusal as refusal:
        refusal.message = Keys(context.env).hide(refusal.message)
        return Reply.refusing(refusal)


def _import_agent(choice: ModelChoice) -> None:
    """It takes seconds, which a terminal or a server should not stand still for."""
    try:
        import_module(f"pydantic_ai.models.{choice.protocol.partition('-')[0]}")
    except ImportError:
        raise Refusal(
            "no-agent",
            "Prompts need the agent: in orchestrator's clone, run `pip install '.[agent]'`. Commands work without it.",
        ) from None
    import_module("orchestrator.agent.loop")
