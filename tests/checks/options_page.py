"""An extension with one page of settings, written as Python, which plays a check's experiments with no browser."""

from copy import deepcopy
from dataclasses import replace

from engines.page_controls import PageControl
from orchestrator.browsers import BROWSERS
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import Click, Type, Upload
from orchestrator.harness.actions.lifecycle import Reset, Restart, Suspend
from orchestrator.harness.actions.showing import Open
from orchestrator.harness.actions.triggers import PressButton
from orchestrator.verify.checks.check import Runs
from orchestrator.verify.confirm.case import as_replay
from orchestrator.verify.record.forms import Form
from orchestrator.verify.record.offers import Offers, PageControls
from orchestrator.verify.record.trace import Observation, Step, Trace, exploring_tasks
from orchestrator.verify.record.usual_steps import QUICK_START

BROWSER = BROWSERS[0]


def control(name, kind, label="", **more):
    tag = kind if kind in ("select", "textarea", "button") else "input"
    return PageControl(f"#{name}", tag, kind, f"#{name}", label or name, f"{name} {label}", **more)


def box(name, checked=False, label=""):
    return control(name, "checkbox", label, checked=checked)


def number(name, value, least=""):
    return control(name, "number", value=value, limits=(least, "", ""), choices=("3",))


class Extension:
    """As it stands it is healthy: each change is stored at once, and shown as the page opens."""

    controls = ()
    area = "local"

    def __init__(self):
        self.stored = {"local": {}, "session": {}}
        self.shown, self.calls, self.timers, self.errors = {}, set(), (), ()
        self.text = self.badge = self.file = ""
        self.start()

    @property
    def defaults(self):
        fields = (one for one in self.controls if one.kind not in ("button", "file"))
        return {one.selector[1:]: one.value if one.checked is None else one.checked for one in fields}

    @property
    def saved(self):
        return self.stored[self.area]

    def store(self, **values):
        self.saved.update(values)
        self.calls.add(f"chrome.storage.{self.area}.set")

    def send(self):
        self.calls.add("chrome.runtime.sendMessage")

    def start(self):
        """The background's."""

    def load(self):
        self.shown |= {name: value for name, value in self.saved.items() if name in self.shown}

    def change(self, name, value):
        self.store(**{name: value})

    def do(self, action):
        name = getattr(action, "target", "#")[1:]
        if isinstance(action, Open):
            self.shown, self.text = self.defaults, ""
            self.load()
        elif isinstance(action, Type | Click) and name in self.shown:
            self.shown[name] = action.text if isinstance(action, Type) else not self.shown[name]
            self.change(name, self.shown[name])
        elif isinstance(action, Click | Upload | PressButton):
            getattr(self, f"on_{name or 'toolbar'}")()
        elif isinstance(action, Reset | Restart):
            self.stored = {"local": self.stored["local"] if isinstance(action, Restart) else {}, "session": {}}
            self.shown = {}
        if isinstance(action, Reset | Restart | Suspend):
            self.start()

    def seen(self):
        def with_state(one):
            state = self.shown.get(one.selector[1:], "")
            return replace(one, checked=state) if one.checked is not None else replace(one, value=state)

        page, stored = "options.html" if self.shown else None, deepcopy(self.stored)
        controls = tuple(map(with_state, self.controls)) if page else ()
        return Observation(
            errors=self.errors,
            calls=frozenset(self.calls),
            surface=page and "options",
            timers=self.timers,
            effects={
                "storage": stored,
                "badge": self.badge,
                "downloads": self.file,
                "surfaces": {"options": {"text": self.text}},
            },
            offers=Offers(page and PageControls(page, True, controls)),
            form=Form(stored, page, controls, self.text, self.file),
        )


def play(kind, tasks):
    extension, steps = kind(), []
    for task in tasks:
        extension.do(task.action)
        steps.append(Step(task, seen=extension.seen()))
        extension.calls, extension.errors = set(), ()
    return Trace(BROWSER, tuple(steps), background="ready")


def judged(check, kind, tasks):
    trace = play(kind, (QUICK_START, *as_replay(check, tasks)))
    probed = {(BROWSER, probe): [play(kind, probe.tasks)] for probe in check.probes(trace)}
    return list(check.findings(Runs({BROWSER: [trace]}, probed)))


def experiments(check, kind):
    uses = [
        Click(one.selector) for one in kind.controls if one.kind in ("button", "checkbox") and one.label != "import"
    ]
    opening = [Open("options")] if kind.controls else []
    pressing = [PressButton()] if hasattr(kind, "on_toolbar") else []
    return list(check.experiments([play(kind, (QUICK_START, *exploring_tasks((*opening, *uses, *pressing))))]))


def found(check, kind):
    """Each finding that one of its guesses shows again: its note, and the lines that would be printed."""
    confirmed = []
    for first in (one for tasks in experiments(check, kind) for one in judged(check, kind, tasks)):
        again = (
            (one, tasks) for tasks in first.guesses for one in judged(check, kind, tasks) if one.keys == first.keys
        )
        for one, tasks in [*again][:1]:
            lines = [task.action.line for task in tasks if task.action != PassTime(0)]
            confirmed.append((one.note, [*lines, one.last_line.line]))
    return confirmed
