"""Exploring with no browser: a popup written as Python, behind the recorder's interface.

It is for the rules of the walk, the checks and the replayer. What browsers do is tested in browsers.
"""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import replace
from types import SimpleNamespace

from engines.base import Wait
from engines.page_controls import PageControl
from orchestrator.browsers import BROWSERS
from orchestrator.build.builder import Builder
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import Click
from orchestrator.harness.actions.showing import Navigate, Open
from orchestrator.harness.network.site import HOME, Site
from orchestrator.harness.problems import Problems
from orchestrator.harness.visits import plan_visits
from orchestrator.notes import RUNGS, Note
from orchestrator.verify.explore.run import explored
from orchestrator.verify.plan import Plan
from orchestrator.verify.record.offers import Offers, PageControls
from orchestrator.verify.record.own_actions import LastWait
from orchestrator.verify.record.trace import Look, Observation, Step, StepOutcome, Trace
from orchestrator.verify.result import ExtensionResult, Run
from orchestrator.workspace.settings import Settings
from tests.support import write_extension


class Installation:
    """What a button's function is given. `installations` counts those of its browser so far."""

    def __init__(self, browser, buttons, build, conditions, installations):
        self.harness = SimpleNamespace(build=build, site=Site())
        self.family, self.conditions, self.installations = browser.family, conditions, installations
        self.steps, self.errors, self.timers, self.stored = [], [], [], {}
        self.text, self.outcome, self.is_random, self.is_on_real_clock = "", StepOutcome.DONE, False, False
        self.buttons, self.covered, self.listeners = dict(buttons), set(), {}
        self._browser, self._surface, self._url, self._calls = browser, None, HOME, set()

    def throw(self, line, message="TypeError: x is undefined", **more):
        note = Note(message, realm="surface", surface="popup", file="popup.js", line=line, **more)
        self.errors += [] if note in self.errors else [note]

    def store(self, **values):
        self.stored = self.stored | values
        self._calls.add("chrome.storage.local.set")

    def later(self, seconds, function):
        self.timers.append((seconds, function))

    async def record(self, task):
        await asyncio.sleep(0)
        before, self._calls = len(self.errors), set()
        is_done = self._act(task.action)
        outcome = self.outcome if is_done else StepOutcome.REFUSED
        seen = Observation(
            tuple(self.errors[before:]),
            frozenset(self._calls),
            self._url,
            self._surface,
            tuple(Wait("setTimeout", due_in=seconds) for seconds, _ in self.timers),
            has_used_randomness=self.is_random,
            visits=plan_visits({}),
            effects=self._effects() if Look.EFFECTS in task.look else {},
            offers=self._offers() if Look.OFFERS in task.look else None,
        )
        self.steps.append(Step(task, outcome, seen, None if outcome is StepOutcome.DONE else outcome.name))
        return self.steps[-1]

    async def trace(self, with_coverage=True):
        return Trace(self._browser, tuple(self.steps), Problems(tuple(self.errors)), self.conditions)

    def _act(self, action):
        if isinstance(action, Open | Navigate):
            self._surface, self.timers, self.text = getattr(action, "surface", None), [], ""
            self._url = getattr(action, "fixture", None) or self._url
        elif isinstance(action, PassTime | LastWait):
            seconds, self.is_on_real_clock = getattr(action, "seconds", 3), getattr(action, "is_real", False)
            due, self.timers = self.timers, [(left - seconds, one) for left, one in self.timers if left > seconds]
            for left, function in due:
                if left <= seconds:
                    function(self)
        elif isinstance(action, Click):
            if not self._surface or action.target not in self.buttons or action.target in self.covered:
                return False
            self.buttons[action.target](self)
        return True

    def _effects(self):
        return {"storage": {"local": self.stored}, "surfaces": {self._surface or "content": {"text": self.text}}}

    def _offers(self):
        controls = (PageControl(name, "button", "button", name, hint=name, events=("click",)) for name in self.buttons)
        controls = (
            replace(one, listeners=self.listeners.get(one.selector, one.selector), covered=one.selector in self.covered)
            for one in controls
        )
        page = PageControls("popup.html", True, tuple(controls)) if self._surface else None
        return Offers(page, ("popup",), (self._url,))


class Installer:
    def __init__(self, browser, buttons, on_install):
        self.browser, self.installations = browser, []
        self._buttons, self._on_install = buttons, on_install

    @asynccontextmanager
    async def recording(self, plan, conditions, is_replay=False):
        build = plan.builder.build(self.browser.family, None)
        self.installations.append(
            Installation(self.browser, self._buttons, build, conditions, len(self.installations) + 1)
        )
        self._on_install(self.installations[-1])
        yield self.installations[-1]


def explore(tmp_path, buttons, *, browsers=BROWSERS[:1], on_install=lambda _: None, **settings):
    """The result, with each browser's installations."""
    plan = Plan(Settings(explore=True, **settings), Builder(write_extension(tmp_path / "ext", popup=""), {}))
    judges = {one: SimpleNamespace(installer=Installer(one, buttons, on_install)) for one in browsers}
    runs = tuple(Run(one, install="applied", finished=RUNGS) for one in browsers)
    result = asyncio.run(explored(ExtensionResult("ext", runs), plan, judges))
    return result, [judge.installer.installations for judge in judges.values()]
