"""A request rule that lets through the very address that it should block or redirect."""

from collections.abc import Iterator

from orchestrator.harness.actions.expecting_effects import ExpectRequest
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Runs
from orchestrator.verify.record.rule_trial import TryRule

_ADVICE = "Check the rule's condition. A redirect also needs host permissions for the address and for the page."


def findings(runs: Runs) -> Iterator[Finding]:
    for trace in runs.first_traces:
        for length, step in enumerate(trace.steps, 1):
            rule = step.action
            if isinstance(rule, TryRule) and rule.must_stop and step.result is True:
                message = f"The request rule {rule.rule_id} did not stop {rule.url}, which it should match."
                note = Note(message, "hands", file=rule.file, explanation=_ADVICE)
                expected, keys = ExpectRequest(rule.url, absent=True), frozenset([(rule.file, rule.rule_id)])
                yield Finding(note, (trace,), length, keys, Level.ERROR_IF_STRICT, runs_needed=1, last_line=expected)


CHECK = Check("request-rule", findings)
