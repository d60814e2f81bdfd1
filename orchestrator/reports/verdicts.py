"""The reply to a command that gives verdicts."""

from collections.abc import Sequence

from orchestrator.commands.registry import Reply
from orchestrator.reports.verdict_json import verdicts_json
from orchestrator.reports.verdict_text import verdicts_text
from orchestrator.verify.result import EXIT_OF, ExtensionResult, worst


def verdicts_reply(results: Sequence[ExtensionResult]) -> Reply:
    verdict = worst(result.verdict for result in results)
    return with_refusals(Reply(verdicts_text(results), verdicts_json(results), EXIT_OF[verdict]), results)


def with_refusals(reply: Reply, results: Sequence[ExtensionResult]) -> Reply:
    """Add what stopped a ladder. When that happened to every extension, it is the command's own error too."""
    stops = [[Reply.refusing(lane.stopped_by) for lane in result.engines if lane.stopped_by] for result in results]
    notices = dict.fromkeys(notice for refusals in stops for refusal in refusals for notice in refusal.notices)
    error = stops[0][0].data if all(stops) else {}
    return Reply(reply.text, {**reply.data, **error}, reply.exit_code, tuple(notices))
