"""What a replay of a finding's steps makes of a later build's verdict."""

import asyncio
from dataclasses import replace

import pytest

from orchestrator.browsers import FIREFOX
from orchestrator.notes import RUNGS, Note
from orchestrator.verify.confirm.case import NOT_ALWAYS
from orchestrator.verify.result import ExtensionResult, FailedStep, Run
from orchestrator.web.open_findings import OpenFinding, replayed

PASSED = Run(FIREFOX, install="applied", finished=RUNGS)
THROWN = Note("missing is not defined", file="popup.js", line=3, steps=("preview-open popup", "preview-click #go"))
SILENT = Note("It shows NaN.", "hands", kind="broken-text", steps=(*THROWN.steps, "expect-text NaN --absent"))


def stopped_at(note, number):
    failure = Note("The scenario failed.", "hands", line=number, kind="scenario")
    return replace(PASSED, errors=(failure,), failed_step=FailedStep(note.steps[number - 1]))


def after(note, replay, usual=PASSED, **options):
    async def play(_steps, _browsers):
        return [replay] if replay else []

    return asyncio.run(replayed(ExtensionResult(".", (usual,)), [OpenFinding(FIREFOX, note)], play, **options))


@pytest.mark.parametrize(
    ("note", "replay", "verdict"),
    [
        (THROWN, PASSED, "PASS"),
        (THROWN, PASSED.with_notes([replace(THROWN, line=9, steps=())]), "FAIL"),
        (THROWN, PASSED.with_notes([Note("another error")]), "FAIL"),
        (THROWN, stopped_at(THROWN, 2), "UNJUDGED"),
        (THROWN, None, "UNJUDGED"),
        (THROWN, Run(FIREFOX), "UNJUDGED"),
        (replace(THROWN, explanation=NOT_ALWAYS), PASSED, "UNJUDGED"),
        (SILENT, PASSED, "PASS"),
        (SILENT, stopped_at(SILENT, 3), "FAIL"),
        (SILENT, stopped_at(SILENT, 2), "UNJUDGED"),
        (replace(SILENT, steps=THROWN.steps), PASSED, "UNJUDGED"),
    ],
)
def test_only_a_replay_that_could_have_shown_the_finding_gives_a_pass(note, replay, verdict):
    now = after(note, replay)
    assert (now.result.verdict, bool(now.gone)) == (verdict, verdict == "PASS")
    assert all(error.steps == note.steps for error in now.result.runs[0].errors)


def test_exploring_anew_ends_a_doubt_and_a_build_that_does_not_install_decides_nothing():
    assert after(THROWN, stopped_at(THROWN, 2), keeps_doubts=False).result.verdict == "PASS"
    assert not after(THROWN, PASSED, usual=Run(FIREFOX, install="refused")).gone
