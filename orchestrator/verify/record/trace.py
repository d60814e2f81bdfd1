"""A trace: the steps done on one installation, and what was seen after each. It is a plain value."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, Flag, auto
from typing import Any

from engines.base import Wait
from engines.loops import Loop
from orchestrator.browsers import Browser
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.interacting import Type
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.coverage import Coverage
from orchestrator.harness.network.site import BlockedRequests
from orchestrator.harness.network.traffic import Request
from orchestrator.harness.pages import Layout, View
from orchestrator.harness.passwords import Passwords
from orchestrator.harness.problems import Problems
from orchestrator.harness.visits import Visits
from orchestrator.json_values import ABSENT
from orchestrator.notes import Note
from orchestrator.verify.compare.observed import Observed
from orchestrator.verify.record.forms import Form
from orchestrator.verify.record.host_page import HostReading, HostSigns
from orchestrator.verify.record.loading import Loading
from orchestrator.verify.record.offers import Offers
from orchestrator.verify.record.packaged_pages import PackagedPage
from orchestrator.verify.record.screen import Screen
from orchestrator.verify.record.selector_reading import SelectorReading
from orchestrator.verify.record.storage_calls import StorageCalls
from orchestrator.verify.record.tally import Tally
from orchestrator.verify.record.words import Words

SHORT_SECONDS = 1

Actions = tuple[Action[Outcome], ...]


class Source(Enum):
    """Who asked for a step."""

    VERDICT = auto()
    SCENARIO = auto()
    OLD_SCENARIO = auto()
    """The scenario's line on a version that may lack what the line needs. The next line follows all the same."""
    EXPLORING = auto()
    """Only these are dropped when a finding's steps are shortened."""


class Look(Flag):
    """What to read after a step. Each costs round trips to the browser."""

    NOTHING = 0
    VISITS = auto()
    SURFACES = auto()
    PAGE = auto()
    STORAGE = auto()
    WEB_STORAGE = auto()
    EFFECTS = auto()
    OFFERS = auto()
    FRAMES = auto()
    """The offers bring these too."""
    PRESENCE = auto()
    PICTURE = auto()
    WORDS = auto()
    SCREEN = auto()
    DARK = auto()
    """With the screen: a sign of how it would be in dark colours."""
    HOST_PAGE = auto()
    TALLY = auto()
    FORM = auto()
    EXPORT = auto()
    """With the form: what has been downloaded or copied."""
    LOADING = auto()
    STORAGE_CALLS = auto()
    SELECTORS = auto()
    """Only a browser that traces selectors knows those of the scripts."""
    PAST_A_RELOAD = auto()
    """If the extension has reloaded itself, the rest is read once it is back, and the trace goes on."""
    UNLESS_DUE = auto()
    """The effects and the offers are left for the next step if a short timer is pending, which may change them."""


class StepOutcome(Enum):
    DONE = auto()
    REFUSED = auto()
    """It could not be done. Any outcome below this one ends the trace."""
    PAGE_LOST = auto()
    RELOADED = auto()
    """The extension has reloaded or removed itself."""
    HUNG = auto()
    """No answer came, and one of its scripts kept the CPU busy."""
    STALLED = auto()
    """No answer came, and nothing shows why."""
    CRASHED = auto()
    TOO_MANY_TABS = auto()


# A browser may end a trace in these ways for reasons of its own, so they count only when the same steps do it again.
BY_CHANCE = (StepOutcome.PAGE_LOST, StepOutcome.STALLED, StepOutcome.CRASHED)


@dataclass(frozen=True)
class Task:
    """An action to do, and what to read afterwards."""

    action: Action[Outcome]
    source: Source = Source.VERDICT
    look: Look = Look.NOTHING
    line_number: int | None = None
    """In the scenario's file."""
    move: int | None = field(default=None, compare=False)
    """The number of exploring's move, which is the same in every browser."""
    way_there: Actions = field(default=(), compare=False)
    """What shows, on a new installation, the page that it is done on."""


Tasks = tuple[Task, ...]


@dataclass(frozen=True)
class Conditions:
    """How an installation differs from the usual one."""

    is_old_version: bool = False
    blocked_requests: BlockedRequests = "fail"
    is_over_blank_page: bool = False
    is_without_extension: bool = False
    is_out_of_room: bool = False
    """Its steps fill `storage.sync`, so that the errors which follow are our doing."""


@dataclass(frozen=True)
class Observation:
    errors: tuple[Note, ...] = ()
    """Those that are new. The extension may yet catch one, so `Trace.problems` has the last word."""
    calls: frozenset[str] = frozenset()
    """The APIs that this step made it call."""
    host_url: str = ""
    surface: str | None = None
    timers: tuple[Wait, ...] = ()
    has_work_left: bool = False
    """A call or a request has outlasted the short wait that follows a user's action."""
    late_listeners: frozenset[str] = frozenset()
    has_opened_dialog: bool = False
    has_used_randomness: bool = False
    """At any time so far."""
    placeholder_asked: str | None = None
    """The host page's address, if it is a placeholder page and the extension has sent a tab a message or a script."""
    opened_directly: PackagedPage | None = None
    is_browsers_own_page: bool = False
    """The host page is blank, or a document that each browser shows in a viewer of its own."""
    loops: tuple[Loop, ...] = ()
    """Those that have made rounds in this step."""
    host_signs: HostSigns = field(default_factory=HostSigns)
    requests: tuple[Request, ...] = ()
    """Those of the extension's scripts, or of a page of the user's, that have ended since the step before."""
    # The rest is read only when the task's `look` names it.
    visits: Visits | None = None
    surfaces: tuple[str, ...] = ()
    view: View | None = None
    storage: Mapping[str, Any] | None = None
    compared: Observed = field(default_factory=dict)
    """The view, the storage or what a scenario's line read, in the form that is compared."""
    effects: Observed = field(default_factory=dict)
    offers: Offers | None = None
    frame_texts: Mapping[str, str] = field(default_factory=dict)
    """By file: those of the extension's pages that the host page shows in frames."""
    form: Form | None = None
    host_page: HostReading | None = None
    tally: Tally | None = None
    loading: Loading | None = None
    storage_calls: StorageCalls | None = None
    selectors: SelectorReading | None = None
    words: Words | None = None
    screen: Screen | None = None
    functions_run: int = 0
    screenshot: bytes | None = None
    layout: Layout | None = None
    uncompared: Observed = field(default_factory=dict)
    """For a report: the web storage, and the lists of `effects` with their repeated rows."""
    repeated_errors: tuple[Note, ...] = ()
    """For a report: what an earlier step may have brought too."""
    tree: str = ""
    """The page's, after a scenario's line has failed."""


@dataclass(frozen=True)
class Step:
    """`reason` says why it was not done, or else why it was simulated. `result` is what the action read."""

    task: Task
    outcome: StepOutcome = StepOutcome.DONE
    seen: Observation = field(default_factory=Observation)
    reason: str | None = None
    result: Any = ABSENT
    seconds: float = 0.0
    unfinished_work: str | None = None
    """What kept the clock from being moved."""
    is_in_doubt: bool = False
    """It was refused for want of something that the user must give, which is no fault of the extension's."""
    comparison: tuple[tuple[str, bytes], ...] = ()
    """The pictures of a screenshot that differs, each with its title."""

    @property
    def action(self) -> Action[Outcome]:
        return self.task.action

    @property
    def is_done(self) -> bool:
        return self.outcome is StepOutcome.DONE

    @property
    def ends_trace(self) -> bool:
        return self.outcome not in (StepOutcome.DONE, StepOutcome.REFUSED)

    @property
    def is_exploring(self) -> bool:
        return self.task.source is Source.EXPLORING

    @property
    def is_use(self) -> bool:
        return self.task.source in (Source.EXPLORING, Source.SCENARIO)


@dataclass(frozen=True, eq=False)
class Trace:
    browser: Browser
    steps: tuple[Step, ...]
    problems: Problems = field(default_factory=Problems)
    conditions: Conditions = field(default_factory=Conditions)
    scenario: str | None = None
    """The name of its file."""
    passwords: Passwords = field(default_factory=Passwords)
    background: str | None = None
    unsettled: str | None = None
    coverage: Coverage | None = None
    unanswered_urls: frozenset[str] = frozenset()
    placeholder_urls: frozenset[str] = frozenset()
    """Those of sites that the extension is meant for."""

    @property
    def tasks(self) -> Tasks:
        return tuple(step.task for step in self.steps)

    @property
    def has_ended_early(self) -> bool:
        return self.steps[-1].ends_trace

    @property
    def exploring_starts_at(self) -> int:
        return next((index for index, step in enumerate(self.steps) if step.is_exploring), len(self.steps))

    def up_to(self, length: int) -> "Trace":
        """For a finding whose last line holds only on the page where it showed."""
        return replace(self, steps=self.steps[:length])

    def line_of(self, step: Step) -> str:
        """With the user's passwords hidden. A line that failed has not shown whether its field was a password's."""
        if isinstance(step.action, Type) and not (step.is_done or step.is_exploring):
            return replace(step.action, text="…").line
        return str(self.passwords.hide(step.action.line))


def exploring_tasks(actions: Iterable[Action[Outcome]]) -> Tasks:
    return tuple(Task(action, Source.EXPLORING) for action in actions)


def short_timers(timers: Iterable[Wait]) -> list[Wait]:
    """Those of debouncing and of animations."""
    return [one for one in timers if one.age is None and max(one.delay or 0, one.due_in or 0) <= SHORT_SECONDS]


def identity_of(note: Note) -> Hashable:
    """Equal for one error as it was seen after its step and at the trace's end."""
    return note.surface or note.realm, note.location, note.message
