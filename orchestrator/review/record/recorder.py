"""A recorder that types marks in place of exploring's plain word, and keeps every request with its step."""

from dataclasses import dataclass, replace
from itertools import takewhile

from orchestrator.harness.actions.interacting import Type
from orchestrator.harness.actions.triggers import EnterInAddressBar
from orchestrator.harness.harness import Harness
from orchestrator.harness.network.traffic import Request
from orchestrator.review.marks import EMAIL, SEARCHED, TYPED
from orchestrator.review.record.actions import ShowMarkedPages
from orchestrator.verify.explore.inputs import EMAIL_ADDRESS, WORD
from orchestrator.verify.plan import Plan
from orchestrator.verify.record.recorder import Recorder
from orchestrator.verify.record.trace import Conditions, Source, Step, Task

_MARKS = {WORD: TYPED, EMAIL_ADDRESS: EMAIL}


@dataclass(frozen=True)
class StepWithTraffic:
    """`requests` are all that ended during it, the pages' own too."""

    step: Step
    requests: tuple[Request, ...] = ()
    shows_users_page: bool = False
    """The host page is one that the user gave, whose own scripts may make requests."""
    typed_a_password: bool = False


class MarkingRecorder(Recorder):
    def __init__(self, harness: Harness, plan: Plan, conditions: Conditions) -> None:
        super().__init__(harness, plan, conditions)
        self.with_traffic: list[StepWithTraffic] = []
        self._last_request: Request | None = None
        self._marked: set[str] = set()

    async def record(self, task: Task) -> Step:
        step = await super().record(_marked(task) if task.source is Source.EXPLORING else task)
        harness, action, url = self.harness, step.action, step.seen.host_url
        new = list(
            takewhile(lambda one: one is not self._last_request, reversed(harness.process.proxy.traffic.requests))
        )
        self._last_request = new[0] if new else self._last_request
        if isinstance(action, ShowMarkedPages) and step.is_done:
            self._marked.update(step.result)
        is_ours = url in self._marked or url.endswith("/parts/guarded") or harness.site.shows_fixture(url)
        is_password = isinstance(action, Type) and harness.passwords.hide(action.text) != action.text
        self.with_traffic.append(StepWithTraffic(step, tuple(reversed(new)), not is_ours, is_password))
        return step


def _marked(task: Task) -> Task:
    action = task.action
    if isinstance(action, Type) and action.text in _MARKS:
        return replace(task, action=replace(action, text=_MARKS[action.text]))
    if isinstance(action, EnterInAddressBar):
        return replace(task, action=replace(action, text=SEARCHED))
    return task
