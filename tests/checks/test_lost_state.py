from itertools import count

import pytest

from engines.base import Wait
from orchestrator.verify.checks.lost_state import CHECK
from tests.checks.options_page import Extension, box, experiments, found

PRESS, STOP = "preview-action", ["preview-wait 30", "preview-suspend"]
_clock = count(1_800_000_000_000)


class Healthy(Extension):
    def on_toolbar(self):
        self.store(presses=self.saved.get("presses", 0) + 1, at=next(_clock), id=f"{next(_clock):x}")


class CountsInAVariable(Extension):
    def start(self):
        self.presses = 0

    def on_toolbar(self):
        self.presses += 1
        self.store(presses=self.presses)


class TogglesInAVariable(Extension):
    def start(self):
        self.is_on = False

    def on_toolbar(self):
        self.is_on = not self.is_on
        self.badge = "ON" if self.is_on else "OFF"
        self.calls.add("chrome.action.setBadgeText")


class ListsInAVariable(Extension):
    def start(self):
        self.rows = []

    def on_toolbar(self):
        self.rows.append({"at": next(_clock), "text": "pressed"})
        self.store(rows=self.rows)


class EmptiesAsItStarts(Healthy):
    def start(self):
        self.store(presses=0)


@pytest.mark.parametrize(
    ("kind", "words", "last_line"),
    [
        (CountsInAVariable, "storage.local.presses is then 1, but 2", "expect-storage local presses 2"),
        (TogglesInAVariable, 'badge is then "ON", but "OFF"', "expect-badge OFF"),
        (ListsInAVariable, "storage.local.rows", "expect-storage local rows.1.text '\"pressed\"'"),
    ],
)
def test_a_variable_that_is_lost(kind, words, last_line):
    ((note, lines),) = found(CHECK, kind)
    assert (note.kind, words in note.message, lines) == ("lost-state", True, [PRESS, *STOP, PRESS, last_line])


def test_a_start_that_overwrites_what_was_stored():
    ((note, lines),) = found(CHECK, EmptiesAsItStarts)
    assert "storage.local.presses is then 1, but 2" in note.message
    assert lines == [PRESS, *STOP, PRESS, "expect-storage local presses 2"]


def test_a_listener_that_runs_before_the_settings_have_loaded():
    class Early(Extension):
        controls = (box("loud"),)

        def start(self):
            self.has_loaded = False

        def on_toolbar(self):
            self.store(said="HELLO" if self.has_loaded and self.saved.get("loud") else "hello")
            self.has_loaded = True

    ((note, lines),) = found(CHECK, Early)
    assert 'is then "hello", but "HELLO"' in note.message
    assert lines[-5:-1] == ["preview-click #loud", *STOP, PRESS]


class CountsItsStarts(Healthy):
    def start(self):
        self.store(starts=self.saved.get("starts", 0) + 1, why="woken" if self.saved else "installed")
        self.text = f"Started {self.saved['starts']} times"


class RefillsACache(Healthy):
    def start(self):
        self.text, self.is_cached = "", False

    def on_toolbar(self):
        super().on_toolbar()
        self.text, self.is_cached = "Sunny (cached)" if self.is_cached else "Sunny", True


class KeepsItselfAwake(CountsInAVariable):
    def do(self, action):
        super().do(action)
        self.timers = (Wait("setInterval", due_in=20, age=1),)
        self.calls.add("chrome.runtime.getPlatformInfo")


@pytest.mark.parametrize("kind", [Healthy, CountsItsStarts, RefillsACache, KeepsItselfAwake])
def test_a_healthy_background_is_tried_and_has_no_finding(kind):
    assert (len(experiments(CHECK, kind)), found(CHECK, kind)) == (1, [])


def test_nothing_is_tried_if_no_use_reaches_the_background():
    class OnlyAPage(Extension):
        controls = (box("dark"),)

    assert experiments(CHECK, OnlyAPage) == []
