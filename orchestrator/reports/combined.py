"""One reply from those of several browsers: printed once when they agree, else as a block under each id."""

from collections.abc import Mapping
from dataclasses import replace

from orchestrator.browsers import Browser
from orchestrator.errors import Exit, Refusal
from orchestrator.harness.actions.outcomes import Outcome, Snapshot
from orchestrator.reply import Reply
from orchestrator.reports.outcomes import outcome_reply
from orchestrator.reports.snapshot import VIEWPORT_LINE


def combined(outcomes: Mapping[Browser, Outcome | Refusal]) -> Reply:
    replies = {
        browser: Reply.refusing(one) if isinstance(one, Refusal) else outcome_reply(one)
        for browser, one in outcomes.items()
    }
    first = next(iter(replies.values()))
    text, notices = first.text, first.notices
    if any(reply.text != text for reply in replies.values()):
        text = "\n\n".join(f"{browser.id}:\n{reply.text}" for browser, reply in replies.items() if reply.text)
    if any(reply.notices != notices for reply in replies.values()):
        notices = tuple(f"{row} ({browser.title})" for browser, reply in replies.items() for row in reply.notices)
    refusals = [reply.data for browser, reply in replies.items() if isinstance(outcomes[browser], Refusal)]
    data = {"engines": {browser.id: reply.data for browser, reply in replies.items()}, **(refusals or [{}])[0]}
    exit_code = min((reply.exit_code for reply in replies.values() if reply.exit_code), default=Exit.OK)
    reply = Reply(text, data, exit_code, notices)
    are_snapshots = all(isinstance(one, Snapshot) for one in outcomes.values())
    return _once_if_only_sizes_differ(reply, replies) if are_snapshots else reply


def _once_if_only_sizes_differ(reply: Reply, snapshots: Mapping[Browser, Reply]) -> Reply:
    """No two browsers give a page the same viewport, and that is no reason to print its tree twice."""
    texts = {browser: one.text.split("\n") for browser, one in snapshots.items()}
    sizes = {browser: lines.pop(VIEWPORT_LINE) for browser, lines in texts.items()}
    first, *others = texts.values()
    if any(lines != first for lines in others) or len(set(sizes.values())) == 1:
        return reply
    first[VIEWPORT_LINE:VIEWPORT_LINE] = [f"{line} ({browser.id})" for browser, line in sizes.items()]
    return replace(reply, text="\n".join(first))
