"""One reply from several engines': printed once when they agree, else as a block under each name."""

from collections.abc import Mapping

from engines.base import EngineName
from orchestrator.commands.registry import Reply
from orchestrator.errors import Exit, Refusal
from orchestrator.reports.text import ENGINE_TITLES


def combined(outcomes: Mapping[EngineName, Reply | Refusal]) -> Reply:
    replies = {name: Reply.refusing(one) if isinstance(one, Refusal) else one for name, one in outcomes.items()}
    first = next(iter(replies.values()))
    text, notices = first.text, first.notices
    if any(reply.text != text for reply in replies.values()):
        text = "\n\n".join(f"{name}:\n{reply.text}" for name, reply in replies.items() if reply.text)
    if any(reply.notices != notices for reply in replies.values()):
        notices = tuple(f"{row} ({ENGINE_TITLES[name]})" for name, reply in replies.items() for row in reply.notices)
    refusals = [reply.data for name, reply in replies.items() if isinstance(outcomes[name], Refusal)]
    data = {"engines": {name: reply.data for name, reply in replies.items()}, **(refusals[0] if refusals else {})}
    return Reply(
        text, data, min((reply.exit_code for reply in replies.values() if reply.exit_code), default=Exit.OK), notices
    )
