"""What a baseline hides, what it must not, and its file."""

import json
from dataclasses import replace

import pytest

from orchestrator.browsers import CHROMIUM, FIREFOX
from orchestrator.errors import UsageError
from orchestrator.notes import RUNGS, Note
from orchestrator.verify.baseline import Baseline
from orchestrator.verify.differences import with_difference
from orchestrator.verify.result import ExtensionResult, Run

FORMAT_1 = '{"baseline_format": 1, "engines": {"firefox": [{"file": "assets/popup-*.js", "message": "TypeError: * is undefined", "count": 2}]}}'
OLD = Note("TypeError: e is undefined", file="assets/popup-Bx3k9_Qa.js", line=1)


def run(*errors, browser=FIREFOX, **more):
    return Run(browser, install="applied", finished=RUNGS, errors=errors, name="A", **more)


@pytest.fixture
def known(tmp_path):
    (tmp_path / "known.json").write_text("\ufeff" + FORMAT_1)
    return Baseline.read(tmp_path / "known.json", "known.json", updating=False)


def test_an_error_stays_known_in_a_new_bundle_and_only_as_often_as_it_was(known):
    rebuilt = [Note("TypeError: t is undefined", file="assets/popup-0aZ81mmC.js", line=line) for line in (7, 8, 9)]
    assert known.hiding(run(*rebuilt[:2])).verdict == "PASS"
    assert known.hiding(run(*rebuilt)).errors == (rebuilt[2],)
    assert len(known.hiding(run(rebuilt[0])).baseline.gone) == 1


@pytest.mark.parametrize(
    "other",
    [
        run(OLD, browser=CHROMIUM),
        run(replace(OLD, message="TypeError: user is undefined")),
        run(replace(OLD, file="assets/options-Bx3k9_Qa.js")),
        run(OLD, background="failed"),
        replace(run(OLD), install="refused", refusal="No."),
    ],
)
def test_nothing_else_is_hidden(known, other):
    assert known.hiding(other).verdict == "FAIL"


def test_writing_keeps_the_other_browser_and_knows_a_difference(known):
    anew = Baseline.read(known.file, "known.json", updating=True)
    found = with_difference(ExtensionResult(".", (run(browser=CHROMIUM),)), "badge", {CHROMIUM: "1"}, strict=True)
    assert anew.write([anew.applied_to(found)]) == 3
    assert json.loads(known.file.read_text())["engines"] == {
        **json.loads(FORMAT_1)["engines"],
        "chromium": [{"message": "badge differs"}],
    }
    later = Baseline.read(known.file, "known.json", updating=False).applied_to(found)
    assert (later.verdict, later.differences) == ("PASS", ())


@pytest.mark.parametrize(
    ("text", "words"),
    [("<<<<<<< HEAD", "line 1"), ('{"name": "a manifest"}', "no baseline"), ('{"baseline_format": 2}', "newer")],
)
def test_another_file_is_refused_and_never_replaced(tmp_path, text, words):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(UsageError, match=words):
        Baseline.read(tmp_path / "a.json", "a.json", updating=True)
