"""A yes-or-no question to the person at the keyboard."""

import sys

from orchestrator.text import printable


async def agrees(question: str, on_ctrl_c: type[BaseException] = KeyboardInterrupt) -> bool:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.output import create_output

    session: PromptSession[str] = PromptSession(output=create_output(sys.stderr), interrupt_exception=on_ctrl_c)
    try:
        # Its own handler for the signal would take the place of ours, for good.
        answer = await session.prompt_async(
            f"{printable(question)} [y/N] ", handle_sigint=False, set_exception_handler=False
        )
    except EOFError:
        return False
    return answer.strip().lower() in ("y", "yes")
