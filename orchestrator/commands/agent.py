"""Commands that run the agent, and say what it has spent."""

from typing import Annotated

from orchestrator.commands.registry import Context, Param, Reply, command

GROUP = "The agent"


@command(GROUP, user_only=True)
async def ask(
    context: Context,
    prompt: Annotated[list[str], Param("What you want done. Quotes are optional.", positional=True, metavar="PROMPT")],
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


@command(GROUP)
async def usage(context: Context) -> Reply:
    """Show the model calls and tokens used, their limits, and when they reset."""
    from orchestrator.agent.allowance import Allowance
    from orchestrator.agent.keys import Keys
    from orchestrator.agent.printing import usage_reply
    from orchestrator.agent.settings import MODEL

    model = Keys(context.env).hide(context.env.get(MODEL, "").strip())
    return usage_reply(Allowance(context.env).standing(), model or None)
