"""The rules of `unreadable`, on hand-made traces."""

from engines.legibility import Illegible, Legibility
from orchestrator.browsers import BROWSERS
from orchestrator.harness.actions.interacting import Click, Press
from orchestrator.harness.actions.showing import Navigate, Open, UseTabs
from orchestrator.verify.checks.check import Level, Runs
from orchestrator.verify.checks.unreadable import experiments, findings, probes
from orchestrator.verify.record.offers import Offers, PageControls
from orchestrator.verify.record.screen import Screen
from orchestrator.verify.record.trace import Look, Observation, Source, Step, Task, Trace

BROWSER, POPUP = BROWSERS[0], Open("popup")
FAINT = Illegible("faint", "#total", "3 words", ("#222222", "#121212"))


def step(action, *faults, unchecked=None, **more):
    screen = Screen("popup.html", Legibility(faults, unchecked), **more)
    return Step(Task(action, Source.EXPLORING), seen=Observation(surface="popup", screen=screen))


def trace(*steps):
    return Trace(BROWSER, steps)


def test_a_page_is_read_as_it_opens_and_after_what_brings_new_text():
    def walked(action, text):
        seen = Observation(offers=Offers(), effects={"surfaces": {"popup": {"text": text}}})
        return Step(Task(action, Source.EXPLORING, way_there=(POPUP,)), seen=seen)

    (tasks,) = experiments([trace(walked(POPUP, "Hi"), walked(Click("#a"), "Hi"), walked(Click("#b"), "Hi Saved"))])
    assert [task.action for task in tasks if Look.SCREEN in task.look] == [POPUP, Click("#b")]


def test_a_use_in_a_tab_is_repeated_on_that_page_opened_anew_and_one_on_a_web_page_by_its_way():
    def walked(action, text, page, way):
        seen = Observation(
            offers=Offers(PageControls(page, page != "example.com", ())), effects={"surfaces": {page: {"text": text}}}
        )
        return Step(Task(action, Source.EXPLORING, way_there=way), seen=seen)

    rules, by_its_tab, home = Open("rules.html"), (POPUP, Click("#rules"), UseTabs("*/rules.html")), (Navigate(),)
    (tasks,) = experiments(
        [
            trace(
                walked(rules, "Rules", "rules.html", ()),
                walked(Click("#new"), "Rules Pattern", "rules.html", by_its_tab),
                walked(Navigate(), "Example", "example.com", ()),
                walked(Click("#tip"), "Example Tip", "example.com", home),
            )
        ]
    )
    assert [task.action for task in tasks] == [rules, rules, Click("#new"), Navigate(), Click("#tip")]


def test_a_frame_that_a_shortcut_opens_is_read_with_a_letter_typed():
    def pressed(key, move, **frame_texts):
        return Step(Task(Press((key,)), Source.EXPLORING, move=move), seen=Observation(frame_texts=frame_texts))

    walk = pressed("j", 1), pressed("Escape", 1), pressed("o", 2, bar=""), pressed("Escape", 2), pressed("b", 3, bar="")
    (tasks,) = experiments([trace(*walk)])
    assert [task.action.keys for task in tasks if isinstance(task.action, Press)] == [("o",), ("e",)]
    assert [Look.SCREEN in task.look for task in tasks] == [False] * (len(tasks) - 1) + [True]


def test_one_warning_for_each_kind_of_fault_in_a_page():
    steps = trace(step(POPUP, FAINT, FAINT), step(Click("#a"), FAINT, Illegible("image", "img", "logo.png")))
    faint, image = findings(Runs({BROWSER: [steps]}))
    assert (faint.level, faint.length, image.length) == (Level.ERROR_IF_STRICT, 1, 2)
    assert "#222222 on #121212" in faint.note.explanation
    assert image.last_line.line == "expect-readable"


def test_only_a_browser_that_was_started_in_dark_gives_a_finding_there():
    assert list(probes(trace(step(POPUP)))) == []
    light = trace(step(POPUP, may_be_faint_in_dark=True), step(Click("#a")))
    (probe,) = probes(light)
    *tasks, _wait = probe.tasks
    assert [task.action.line for task in tasks] == ["preview-navigate --color-scheme dark", "preview-open popup"]
    assert not any(Look.DARK in task.look for task in tasks)
    assert list(findings(Runs({BROWSER: [light]}, {(BROWSER, probe): [trace(step(POPUP, is_dark=True))]}))) == []
    dark = trace(step(POPUP, FAINT, is_dark=True))
    (found,) = findings(Runs({BROWSER: [light]}, {(BROWSER, probe): [dark]}))
    assert found.note.message.endswith("when the user prefers dark colours.")


def test_contrast_that_was_not_measured_is_said_and_fails_nothing():
    (found,) = findings(Runs({BROWSER: [trace(step(POPUP, unchecked="it is too large"))]}))
    assert found.level is Level.WARNING
    assert "was not checked" in found.note.message
