"""`compare` from its command line down, on popups that are written as Python."""

import json
import random
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import count
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from orchestrator.verify.changes import run
from orchestrator.verify.changes.same_action import SameAction
from orchestrator.verify.record.trace import StepOutcome
from tests.explore.simulated import Installation
from tests.in_process import run_in_process
from tests.support import write_extension


class Popup(Installation):
    def _act(self, action):
        return super()._act(action.action if isinstance(action, SameAction) else action)

    def _offers(self):
        offers = super()._offers()
        if not offers.page:
            return offers
        labelled = tuple(replace(one, label=one.selector) for one in offers.page.controls)
        return replace(offers, page=replace(offers.page, controls=labelled))


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """Takes the old's and the new's buttons, each a function that is given its installation."""
    buttons = {}

    class Installer:
        def __init__(self, browser, _surroundings):
            self.browser, self.reused = browser, SimpleNamespace(process=AsyncMock())

        async def build(self, plan):
            return plan.builder.build(self.browser.family, plan.settings.adapt)

        @asynccontextmanager
        async def recording(self, plan, conditions, **_):
            build = await self.build(plan)
            yield Popup(self.browser, buttons[build.name], build, conditions, 0)

    monkeypatch.setattr(run, "Installer", Installer)
    write_extension(tmp_path / "old", popup="")
    write_extension(tmp_path / "new", popup="// edited", version="1.1")

    def compared(old, new, *flags, **variables):
        buttons.update(old=old, new=new)
        return run_in_process("compare", "old", "new", "--budget", 300, *flags, cwd=tmp_path, **variables)

    return compared


def says(text):
    return lambda popup: setattr(popup, "text", text)


def stores(**values):
    return lambda popup: popup.store(**values)


def counts(by):
    return lambda popup: popup.store(count=popup.stored.get("count", 0) + by)


def listed(ran):
    return [(one["kind"], one["where"], one["old"], one["new"]) for one in ran.json["changes"]]


def test_each_change_has_its_fewest_steps_and_is_listed_once_for_both_browsers(compare):
    def saves(value):
        return lambda popup: popup.store(theme=value) if popup.stored.get("armed") else None

    same = {"#a": says("a"), "#arm": stores(armed=True), "#b": says("b")}
    ran = compare({**same, "#save": saves("dark")}, {**same, "#save": saves("night")}, "--json")
    (change,) = ran.json["changes"]
    assert (ran.code, listed(ran)) == (1, [("storage", "local.theme", '"dark"', '"night"')])
    assert change["steps"] == ["preview-open popup", "preview-click #arm", "preview-click #save"]
    assert change["engines"] == ["chromium", "firefox"]


@pytest.mark.parametrize("seed", range(8))
def test_clocks_ids_and_coins_are_no_change(compare, seed):
    chance, clock = random.Random(seed), count()

    def tosses(popup):
        popup.is_random, popup.text = True, chance.choice(["Heads", "Tails"])

    buttons = {
        "#toss": tosses,
        "#id": lambda popup: popup.store(id=chance.random()),
        "#time": lambda popup: setattr(popup, "text", f"It is minute {next(clock) // 7}"),
    }
    ran = compare(buttons, buttons, "--json", "--engine", "chromium")
    assert (ran.code, listed(ran)) == (0, [])


def test_a_change_beside_a_value_that_varies_is_found(compare):
    clock = count()

    def stamps(word):
        return lambda popup: setattr(popup, "text", f"{word} at {next(clock)}")

    ran = compare({"#save": stamps("Saved")}, {"#save": stamps("Stored")}, "--json")
    assert listed(ran) == [("text", "popup", "Saved at …", "Stored at …")]


def test_a_control_that_has_gone_is_the_change_and_what_it_did_is_none(compare):
    ran = compare({"#a": says("a"), "#gone": stores(x=1)}, {"#a": says("a"), "#added": stores(y=1)}, "--json")
    assert listed(ran) == [("control", "popup", 'button "#gone"', 'button "#added"')]
    assert ran.json["engines"]["chromium"]["steps_left_out"]


def test_a_new_label_is_one_change_though_it_is_text_too(compare):
    ran = compare({"#a": says("#a\n#old"), "#old": says("")}, {"#a": says("#a\n#new"), "#new": says("")}, "--json")
    assert [kind for kind, *_ in listed(ran)] == ["control"]


def test_an_error_that_is_new_has_its_line_and_one_that_has_only_moved_is_no_change(compare):
    old = {"#a": lambda popup: popup.throw(3), "#b": says("")}
    new = {"#a": lambda popup: popup.throw(9), "#b": lambda popup: popup.throw(12, "TypeError: item is null")}
    (change,) = compare(old, new, "--json").json["changes"]
    assert (change["new"], change["file"], change["line"]) == ("TypeError: item is null", "popup.js", 12)


def test_steps_after_a_run_that_ended_by_chance_are_not_passed_as_unchanged(compare):
    presses = count()

    def hangs_once(popup):
        popup.outcome = StepOutcome.HUNG if next(presses) == 0 else StepOutcome.DONE

    ran = compare({"#a": says(""), "#b": says("old")}, {"#a": hangs_once, "#b": says("new")}, "--engine", "chromium")
    assert (ran.code, "A run ended early" in ran.out) == (3, True)


def test_a_scenario_reaches_what_exploring_does_not(compare, tmp_path):
    def at_the_thirtieth(word):
        def press(popup):
            popup.store(count=popup.stored.get("count", 0) + 1)
            popup.text = word if popup.stored["count"] == 30 else ""

        return {"#add": press}

    assert compare(at_the_thirtieth("Full"), at_the_thirtieth("Over")).code == 0
    (tmp_path / "many.txt").write_text("preview-open popup\n" + "preview-click #add\n" * 30)
    ran = compare(at_the_thirtieth("Full"), at_the_thirtieth("Over"), "--scenario", "many.txt", "--json")
    assert listed(ran) == [("text", "popup", "Full", "Over")]


def test_accepted_changes_pass_and_any_other_fails(compare, tmp_path):
    old, accept = {"#a": says("Hello"), "#add": counts(1)}, ("--accept", "accepted.json")
    new = {"#a": says("Hi"), "#add": counts(2)}
    written = compare(old, new, *accept, "--update-accepted")
    assert (written.code, "- Hello" in written.out, "Wrote 2 accepted changes" in written.err) == (0, True, True)
    content = (tmp_path / "accepted.json").read_text()
    assert compare(old, new, *accept).last_line == "No change from old to new, besides 2 accepted."

    ran = compare(old, {**new, "#add": counts(3)}, *accept, "--json")
    assert (ran.code, [(one["kind"], one["accepted"]) for one in ran.json["changes"]]) == (
        1,
        [("text", True), ("storage", False)],
    )
    assert (tmp_path / "accepted.json").read_text() == content

    compare(old, {**old, "#a": says("Hi")}, *accept, "--update-accepted", "--engine", "chromium")
    rows = json.loads((tmp_path / "accepted.json").read_text())["changes"]
    assert [(row["kind"], row["engines"]) for row in rows] == [
        ("storage", ["firefox"]),
        ("text", ["chromium", "firefox"]),
    ]


def test_an_entry_is_held_against_its_own_steps(compare, tmp_path):
    """Exploring meets 11 and 12 first, and the fewest steps give 1 and 2."""
    old, new = ({"#ten": stores(count=10), "#add": counts(by)} for by in (1, 2))
    compare(old, new, "--accept", "a.json", "--update-accepted")
    (row,) = json.loads((tmp_path / "a.json").read_text())["changes"]
    ran = compare(old, new, "--accept", "a.json")
    assert (row["old"], row["new"], ran.code) == ("1", "2", 0)


def test_what_was_accepted_since_another_release_hides_nothing(compare, tmp_path):
    entry = {"kind": "text", "where": "popup", "old": "a", "new": "b"}
    (tmp_path / "a.json").write_text(json.dumps({"accepted_format": 1, "since": "0.9", "changes": [entry]}))
    ran = compare({"#a": says("a")}, {"#a": says("b")}, "--accept", "a.json")
    assert (ran.code, "since version 0.9, and old is version 1.0" in ran.err) == (1, True)


def test_an_extensions_text_stays_text_in_the_page_and_the_summary(compare, tmp_path):
    summary, text = tmp_path / "summary.md", "``` <script>alert(1)</script>\n::error::mine"
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": summary}
    ran = compare({"#a": says("a")}, {"#a": says(text)}, "--html", "report.html", **github)
    assert ran.code == 1 and not any(line.strip().startswith("::") for line in ran.out.splitlines())
    assert "<script>" not in (tmp_path / "report.html").read_text()
    assert (
        "orchestrator compare: ❌ FAIL" in summary.read_text() and "\n``````text\nAfter 2 steps" in summary.read_text()
    )


@pytest.mark.parametrize(
    ("content", "flags", "said"),
    [
        (None, ["--update-accepted"], "add --accept FILE"),
        (None, ["--accept", "a.json"], "--update-accepted writes one"),
        (None, ["--online"], "refused with --online"),
        ('{"accepted_format": 1,\n', ["--accept", "a.json", "--update-accepted"], "line 2"),
        ('{"name": "a package"}', ["--accept", "a.json", "--update-accepted"], "no list of accepted changes"),
        ('{"accepted_format": 1, "changes": [{"kind": "text", "old": 1}]}', ["--accept", "a.json"], "no list"),
        ('{"accepted_format": 2}', ["--accept", "a.json", "--update-accepted"], "newer orchestrator"),
    ],
)
def test_bad_input_is_refused_and_the_file_is_kept(compare, tmp_path, content, flags, said):
    if content:
        (tmp_path / "a.json").write_text(content)
    ran = compare({}, {}, *flags)
    assert (ran.code, said in ran.err) == (2, True), ran
    assert not content or (tmp_path / "a.json").read_text() == content


def test_a_version_that_does_not_build_is_unjudged_and_no_change(compare, tmp_path):
    (tmp_path / "old" / "manifest.json").write_text("{")
    ran = compare({}, {})
    assert (ran.code, "old does not build" in ran.err) == (3, True)
