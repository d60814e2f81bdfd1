"""What an extension did in a browser, and the bounded journal that keeps it."""

import re
import time
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from engines.coverage import RanFunctions
from engines.failed_requests import FailedRequest
from engines.loops import Loops
from engines.recent import Recent

if TYPE_CHECKING:
    from engines.base import Wait

BACKGROUND = "background"
GUEST = "guest"
HOST = "host"
UNATTRIBUTED = "unattributed"

STORAGE_AREAS = ("local", "sync", "session")
WEB_STORAGE_AREAS = ("localstorage", "indexeddb")

LOG_ROWS_KEPT = 1000
TRACE_ROWS_KEPT = 500
FILES_KEPT = 30_000
LATE_REPLIES_KEPT = 200
FAILED_REQUESTS_KEPT = 500
SELECTOR_ROWS_KEPT = 100_000
# Far more than are shown, since most of a flood may be caught later, or be hidden by `ignore_errors`.
PROBLEMS_KEPT = 10_000
PROBLEMS_KEPT_WHOLE = 200
_SHORT_TEXT = 300
LONGEST_TEXT = 4000

_NOBODY_LISTENS = "Receiving end does not exist"
# V8's and SpiderMonkey's own sentences. A failed request is a TypeError too, and so is many a library's own error.
_RAISED_BY_THE_ENGINE = re.compile(
    r"ReferenceError: |TypeError: (Cannot (read|set|destructure|convert undefined)|can't (access|assign|convert)"
    r"|Assignment to constant|invalid assignment to const"
    r"|.* is (undefined|null|not (a function|a constructor|iterable))\b)"
)

PERMISSION_PROMPT = "permission"

ProblemKind = Literal[
    "uncaught", "last-error", "csp", "cors", "load", "hang", "missed-event", "console", "logged", "notice"
]


@dataclass(frozen=True)
class Place:
    """Where a row comes from. `source` is the background, a guest, the host page itself, or a surface's name."""

    source: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    page: str | None = None

    @property
    def realm(self) -> str:
        return self.source if self.source in (BACKGROUND, GUEST, HOST, UNATTRIBUTED) else "surface"


@dataclass(frozen=True)
class LogRow:
    time: float
    place: Place
    level: str
    text: str


@dataclass(frozen=True)
class Problem:
    """An error, a `console.error` (kind `console`), or a remark of the browser's (kind `notice`).

    The kind `logged` is a crash that was caught and passed to `console.error`, as frameworks do.
    """

    time: float
    place: Place
    kind: ProblemKind
    message: str


@dataclass(frozen=True)
class Call:
    """One finished `chrome.*` call. `time` is its start. `emulated`: one of the adapter's stand-ins answered it."""

    time: float
    place: Place
    name: str
    seconds: float
    error: str | None = None
    emulated: bool = False

    @property
    def lane(self) -> str:
        return "emulated" if self.emulated else "real"


@dataclass(frozen=True)
class Dialog:
    kind: str
    message: str


def remote_script_notice(url: str) -> str:
    """Both engines say it in these words. The network is at fault, unless a policy's own error says otherwise."""
    return f"The remote script {url} did not load."


class Journal:
    """Everything seen since the running build was installed. No extension can grow it without bound."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.began = time.time()
        self.clear_logs()
        self.calls: Recent[Call] = Recent(maxlen=TRACE_ROWS_KEPT)
        self.call_counts: Counter[str] = Counter()
        self.dialogs: Recent[Dialog] = Recent(maxlen=10)
        self.used_randomness = False
        self.ran = RanFunctions()
        self.late_listeners: dict[str, Place] = {}
        """By event: those that the background added after its script's first run."""
        self.events_heard: Counter[str] = Counter()
        """By the background."""
        self.late_replies: list[tuple[float, Place]] = []
        """For each reply on a channel that had closed: when the listener was called, and where it was added."""
        self.changes_when_quiet: dict[str, int] | None = None
        """Each realm's count at the end of the latest settling, if that ended in quiet."""
        self.timers: list[Wait] = []
        """The timers, frames and animations that were pending at a settler's latest poll."""
        self.loops = Loops()
        self.longest_block = 0.0
        """In any open web page, at that poll."""
        self.host_errors: list[str] = []
        """What the host pages' own scripts have thrown."""
        self.files_asked: dict[str, Place | None] = {}
        """The extension's own files that were requested, whether or not they exist."""
        self.failed_requests: dict[FailedRequest, Place] = {}
        self.selector_rows: list[dict[str, Any]] = []
        """Those of `js/selector-calls.js` that have not been read yet."""
        self.dropped: Counter[ProblemKind] = Counter()
        self._problems: dict[tuple[ProblemKind, Place, int], Problem] = {}
        self._kept: Counter[ProblemKind] = Counter()
        self._repeated: set[Problem] = set()

    def clear_logs(self) -> None:
        self.logs: Recent[LogRow] = Recent(maxlen=LOG_ROWS_KEPT)
        self.host_logs: Recent[LogRow] = Recent(maxlen=LOG_ROWS_KEPT)
        self.logs_seen = 0

    @property
    def problems(self) -> list[Problem]:
        return sorted(self._problems.values(), key=lambda problem: problem.time)

    def add_log(self, row: LogRow) -> None:
        row = replace(row, text=row.text[:LONGEST_TEXT])
        if row.place.source == HOST:
            self.host_logs.append(row)
            return
        self.logs_seen += 1
        self.logs.append(row)
        if row.level == "error" and row.place.source != UNATTRIBUTED:
            self.add_problem(Problem(row.time, row.place, "console", row.text))

    def add_logged_error(self, row: LogRow) -> None:
        """`row` has the text and the place of an error object that was given to the console."""
        if row.level == "error" and row.place.file and _RAISED_BY_THE_ENGINE.match(row.text):
            self.add_problem(Problem(row.time, row.place, "logged", row.text))

    def add_host_error(self, message: str) -> None:
        if len(self.host_errors) < LOG_ROWS_KEPT:
            self.host_errors.append(message[:_SHORT_TEXT])

    def add_files_asked(self, files: Iterable[str], place: Place | None = None) -> None:
        for file in files:
            if len(self.files_asked) < FILES_KEPT:
                self.files_asked.setdefault(file, place)

    def add_failed_request(self, request: FailedRequest, place: Place) -> None:
        """A realm tells of it again at every poll."""
        if len(self.failed_requests) < FAILED_REQUESTS_KEPT:
            self.failed_requests.setdefault(request, place)

    def add_selector_rows(self, rows: list[dict[str, Any]]) -> None:
        self.selector_rows += rows[: SELECTOR_ROWS_KEPT - len(self.selector_rows)]

    def add_call(self, call: Call) -> None:
        self.calls.append(call)
        self.call_counts[call.name] += 1

    def add_late_reply(self, called: float, listener: Place) -> None:
        self.late_replies.append((called, listener))
        del self.late_replies[:-LATE_REPLIES_KEPT]

    def add_problem(self, problem: Problem) -> None:
        place = self._place_of(problem)
        # Two reports of one error may differ in their column.
        key = (problem.kind, replace(place, column=None), hash(problem.message))
        if key in self._problems:
            self._repeated.add(self._problems[key])
            return
        if (kept := self._kept[problem.kind]) < PROBLEMS_KEPT:
            longest = LONGEST_TEXT if kept < PROBLEMS_KEPT_WHOLE else _SHORT_TEXT
            self._kept[problem.kind] += 1
            self._problems[key] = replace(problem, message=problem.message[:longest], place=place)
        else:
            self.dropped[problem.kind] += 1

    def take_repeated(self) -> set[Problem]:
        """Those that have come again since the last call."""
        repeated, self._repeated = self._repeated, set()
        return repeated

    def forget_problems(self, sources: Collection[str]) -> None:
        self._problems = {key: row for key, row in self._problems.items() if row.place.source not in sources}
        self._kept = Counter(row.kind for row in self._problems.values())
        self.failed_requests = {one: at for one, at in self.failed_requests.items() if at.source not in sources}

    def retract_rejection(self, source: str, reason: str) -> None:
        """A rejection that the extension handled late was no error after all."""
        for key, problem in self._problems.items():
            is_cut = len(problem.message) in (_SHORT_TEXT, LONGEST_TEXT) and reason[:100] in problem.message
            is_same = is_cut or problem.message.endswith(reason)
            if problem.kind == "uncaught" and problem.place.source == source and is_same:
                del self._problems[key]
                self._kept[problem.kind] -= 1
                return

    def _place_of(self, problem: Problem) -> Place:
        """Browsers give a refused call's error no line, so it takes that of the call."""
        if problem.place.file is None:
            for call in reversed(self.calls):
                # A port that nobody answers fails after its call has returned.
                cause = call.error or (_NOBODY_LISTENS if call.name.endswith(".connect") else None)
                if cause and cause in problem.message and call.place.source == problem.place.source:
                    return replace(call.place, page=problem.place.page)
        return problem.place
