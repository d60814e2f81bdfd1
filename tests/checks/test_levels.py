"""The settings choose each check's level, and a baseline holds its findings."""

import pytest

from orchestrator.browsers import BROWSERS
from orchestrator.errors import UsageError
from orchestrator.notes import RUNGS, Note
from orchestrator.verify.baseline.known import Baseline
from orchestrator.verify.checks.all import SILENT_CHECKS, silent_checks
from orchestrator.verify.checks.check import Finding, Level
from orchestrator.verify.confirm.reporting import with_findings
from orchestrator.verify.record.timeline import beside
from orchestrator.verify.result import ExtensionResult, Run, StepSeen
from orchestrator.workspace.settings import Settings, load_settings
from tests.support import run

RUN = Run(BROWSERS[0], install="applied", finished=RUNGS)
NOTE = Note("It still shows Loading.", "hands", kind="stuck", steps=("preview-open popup",))


@pytest.mark.parametrize(
    ("level", "chosen", "strict", "errors", "warnings"),
    [
        (Level.ERROR, None, False, 1, 0),
        (Level.ERROR, "warning", False, 0, 1),
        (Level.ERROR, "warning", True, 1, 0),
        (Level.ERROR, "off", True, 0, 0),
        (Level.ERROR_IF_STRICT, None, False, 0, 1),
        (Level.ERROR_IF_STRICT, None, True, 1, 0),
        (Level.ERROR_IF_STRICT, "error", False, 1, 0),
        (Level.WARNING, "error", True, 0, 1),
    ],
)
def test_a_finding_gets_the_level_that_was_chosen(level, chosen, strict, errors, warnings):
    settings = Settings(strict=strict, checks={"stuck": chosen} if chosen else {})
    judged = with_findings(RUN, [Finding(NOTE, (), 0, frozenset(), level)], settings)
    assert (len(judged.errors), len(judged.warnings)) == (errors, warnings)


def test_the_table_is_read_as_people_write_it_and_a_variable_takes_its_place(tmp_path):
    (tmp_path / "orchestrator.toml").write_text('[checks]\nhost_page = "Off"\nstuck = "error"\n')
    settings = load_settings(tmp_path, {})
    assert settings.checks == {"host-page": "off", "stuck": "error"}
    assert {one.name for one in SILENT_CHECKS} - {one.name for one in silent_checks(settings)} == {"host-page"}
    assert load_settings(tmp_path, {"ORCHESTRATOR_CHECKS": "quota=off, stuck = warning"}).checks == {
        "quota": "off",
        "stuck": "warning",
    }


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ('[checks]\nlost-settings = "off"', "did you mean lost-setting"),
        ("[checks]\nstuck = false", '"error", "warning" or "off"'),
        ('checks = ["stuck"]', "a table"),
        ('checks = "off"', "a table"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, written, words):
    (tmp_path / "orchestrator.toml").write_text(written)
    with pytest.raises(UsageError, match=words):
        silent_checks(load_settings(tmp_path, {}))


def test_the_list_has_the_workspaces_levels(tmp_path):
    (tmp_path / "orchestrator.toml").write_text('[checks]\nstuck = "off"\n')
    rows = {row["kind"]: (row["level"], row["default"]) for row in run("checks", "--json", cwd=tmp_path).json["checks"]}
    assert rows.keys() == {check.name for check in SILENT_CHECKS}
    assert (rows["stuck"], rows["lost-setting"]) == (("off", "warning"), ("error", "error"))


@pytest.mark.parametrize("level", ["errors", "warnings"])
def test_a_baseline_holds_a_finding_of_either_level(tmp_path, level):
    file, found = tmp_path / "known.json", RUN.with_notes(**{level: [NOTE]})
    writing = Baseline.read(file, "known.json", frozenset(), updating=True)
    writing.write([writing.applied_to(ExtensionResult(".", (found,)))])
    hidden = Baseline.read(file, "known.json", frozenset(), updating=False).hiding(found)
    assert (hidden.errors, hidden.warnings, hidden.baseline.hidden) == ((), (), (NOTE,))


def test_each_step_is_shown_beside_its_like_in_the_other_run():
    press, stop = StepSeen("preview-action"), StepSeen("preview-suspend")
    first, second = StepSeen("preview-action", 1), StepSeen("preview-action", 2)
    shown = beside([press, stop, press], "Awake", [first, second])
    assert [one.other_run for one in shown] == [("Awake", first), None, ("Awake", second)]
