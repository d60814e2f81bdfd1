"""Commands that run the agent, and say what it has spent."""

from typing import Annotated

from orchestrator.commands.groups import AGENT
from orchestrator.commands.registry import CommandContext, Traits, command
from orchestrator.parameters import Param
from orchestrator.reply import Reply


@command(AGENT, Traits(user_only=True, takes_prompt=True))
async def ask(
    context: CommandContext,
    prompt: Annotated[
        list[str], Param("What you want done. Quotes are optional.", positional=True, metavar="PROMPT", free_text=True)
    ],
    new: Annotated[bool, Param("Start a fresh conversation first.")] = False,
) -> Reply:
    """Run one turn of the agent. The exit status is that of its last verdict, and 3 if it left edits unverified."""
    from orchestrator.agent.printing import Printer
    from orchestrator.agent.turn import run_turn

    printer = Printer(context.stream, context.progress)
    try:
        return await run_turn(context, " ".join(prompt), printer.show, new=new)
    finally:
        printer.flush()


@command(AGENT)
async def usage(context: CommandContext) -> Reply:
    """Show the model calls and tokens used, their limits, and when they reset."""
    from engines.masking import Keys
    from orchestrator.agent.allowance import Allowance
    from orchestrator.agent.printing import usage_reply
    from orchestrator.agent.settings import MODEL

    model = Keys(context.env).hide(context.env.get(MODEL, "").strip())
    return usage_reply(Allowance(context.env).standing(), model or None)
