"""The reply to a command that gives verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from engines.base import EngineName
from orchestrator.build.package import Build
from orchestrator.commands.registry import Reply
from orchestrator.reports.builds import still_runs
from orchestrator.reports.text import ENGINE_TITLES
from orchestrator.reports.verdict_json import extension_json, verdicts_json
from orchestrator.reports.verdict_text import closing, extension_text, verdicts_text
from orchestrator.verify.result import EXIT_OF, ExtensionResult, worst
from orchestrator.verify.shards import Shard


def verdicts_reply(results: Sequence[ExtensionResult]) -> Reply:
    verdict = worst(result.verdict for result in results)
    return with_refusals(Reply(verdicts_text(results), verdicts_json(results), EXIT_OF[verdict]), results)


def shard_reply(results: Sequence[ExtensionResult], shard: Shard, given: int) -> Reply:
    """An empty shard is no fault, since the others judge every path. Nor is it a pass."""
    sentence = shard.sentence(len(results), given)
    data = {"shard": {"index": shard.index, "count": shard.count, "paths": len(results), "of": given}}
    if not results:
        return Reply(sentence, {"verdict": None, "extensions": [], **data})
    reply = verdicts_reply(results)
    return replace(reply, data={**reply.data, **data}, notices=(*reply.notices, sentence))


def gecko_reply(result: ExtensionResult, running: Mapping[EngineName, Build]) -> Reply:
    """The verdict is that of the last engine, which is Firefox unless the user left it out."""
    lanes, verdict = result.engines, result.engines[-1].verdict
    rows = [
        ["browser", *("alive" if lane.alive else "not running" for lane in lanes)],
        ["browser build", *(lane.browser.build[:14] if lane.browser else "-" for lane in lanes)],
        ["judged build", *(lane.build or "-" for lane in lanes)],
    ]
    older = [
        f"{ENGINE_TITLES[lane.engine]}: {still_runs(running[lane.engine])}"
        for lane in lanes
        if lane.install != "applied" and lane.engine in running
    ]
    data = {**extension_json(result), "verdict": verdict}
    for name, lane in data["engines"].items():
        lane["running_build"] = running[name].source.digest if name in running else None
    text = "\n".join([extension_text(result, rows), "", *older, closing([result], verdict)])
    return with_refusals(Reply(text, {**data, "extensions": [extension_json(result)]}, EXIT_OF[verdict]), [result])


def with_refusals(reply: Reply, results: Sequence[ExtensionResult]) -> Reply:
    """Add what stopped a ladder. When that happened to every extension, it is the command's own error too."""
    stops = [[Reply.refusing(lane.stopped_by) for lane in result.engines if lane.stopped_by] for result in results]
    notices = dict.fromkeys(notice for refusals in stops for refusal in refusals for notice in refusal.notices)
    error = stops[0][0].data if all(stops) else {}
    return Reply(reply.text, {**reply.data, **error}, reply.exit_code, tuple(notices))
