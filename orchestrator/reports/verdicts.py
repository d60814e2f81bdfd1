"""The reply to a command that gives verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from orchestrator.browsers import Browser
from orchestrator.build.package import Build
from orchestrator.notes import EXIT_OF, worst
from orchestrator.reply import Reply
from orchestrator.reports.builds import still_runs
from orchestrator.reports.verdict_json import extension_json, verdicts_json
from orchestrator.reports.verdict_text import closing, extension_text, verdicts_text
from orchestrator.verify.result import ExtensionResult
from orchestrator.verify.shards import Dealt


def verdicts_reply(results: Sequence[ExtensionResult]) -> Reply:
    verdict = worst(result.verdict for result in results)
    return with_refusals(Reply(verdicts_text(results), verdicts_json(results), EXIT_OF[verdict]), results)


def shard_reply(results: Sequence[ExtensionResult], dealt: Dealt) -> Reply:
    """An empty shard is no fault, since the others judge every path. Nor is it a pass."""
    sentence, shard = dealt.sentence, dealt.shard
    scenarios = {"scenarios": dealt.scenarios, "of_scenarios": dealt.of_scenarios} if dealt.of_scenarios else {}
    data = {"shard": {"index": shard.index, "count": shard.count, "paths": dealt.paths, "of": dealt.of, **scenarios}}
    if not results:
        return Reply(sentence, {"verdict": None, "extensions": [], **data})
    reply = verdicts_reply(results)
    return replace(reply, data={**reply.data, **data}, notices=(*reply.notices, sentence))


def gecko_reply(result: ExtensionResult, running: Mapping[Browser, Build]) -> Reply:
    """The verdict is that of the last engine, which is Firefox unless the user left it out."""
    runs, verdict = result.runs, result.runs[-1].verdict
    rows = [
        ["browser", *("alive" if run.alive else "not running" for run in runs)],
        ["browser build", *(run.info.build[:14] if run.info else "-" for run in runs)],
        ["judged build", *(run.build or "-" for run in runs)],
    ]
    older = [
        f"{run.browser.title}: {still_runs(running[run.browser])}"
        for run in runs
        if run.install != "applied" and run.browser in running
    ]
    data = {**extension_json(result), "verdict": verdict}
    for browser in (run.browser for run in runs):
        data["engines"][browser.id]["running_build"] = running[browser].source.digest if browser in running else None
    text = "\n".join([extension_text(result, rows), "", *older, closing([result], verdict)])
    return with_refusals(Reply(text, {**data, "extensions": [extension_json(result)]}, EXIT_OF[verdict]), [result])


def with_refusals(reply: Reply, results: Sequence[ExtensionResult]) -> Reply:
    """Add what ended a run early. When that happened to every extension, it is the command's own error too."""
    stops = [[Reply.refusing(run.stopped_by) for run in result.runs if run.stopped_by] for result in results]
    notices = dict.fromkeys(notice for refusals in stops for refusal in refusals for notice in refusal.notices)
    error = stops[0][0].data if all(stops) else {}
    return Reply(reply.text, {**reply.data, **error}, reply.exit_code, tuple(notices))
