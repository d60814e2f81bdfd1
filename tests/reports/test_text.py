"""The rows under a verdict's table."""

from orchestrator.browsers import BROWSERS
from orchestrator.notes import Note
from orchestrator.reports.verdict_text import _warnings
from orchestrator.verify.result import Run


def test_a_warning_keeps_its_whole_text_and_repeats_no_errors_advice():
    advised, plain = Note("Invalid time value"), Note("Rules:\nNone found")
    run = Run(BROWSERS[0], errors=(advised, Note("boom")), warnings=(advised, plain))
    assert advised.advice
    assert _warnings(run) == [advised.message, plain.message]
