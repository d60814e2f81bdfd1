"""What a verdict consists of."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from engines.base import BrowserInfo, EngineName
from manifest_adapters.records import Adaptation
from orchestrator.errors import Exit, Refusal

Verdict = Literal["PASS", "UNJUDGED", "FAIL"]
Rung = Literal["build", "install", "errors", "eyes", "hands", "handoff"]
SecondVisit = Literal["awake", "stopped"]
Observed = Mapping[str, Any]
"""What a run stored and showed, as JSON that can be compared."""

RUNGS: tuple[Rung, ...] = ("build", "install", "errors", "eyes", "hands", "handoff")
EXIT_OF: Mapping[Verdict, Exit] = {"PASS": Exit.OK, "UNJUDGED": Exit.UNJUDGED, "FAIL": Exit.FAILED}


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=list(EXIT_OF).index, default="PASS")


@dataclass(frozen=True)
class Note:
    """An error or a warning. `doubt` says how our surroundings may have caused it, and what would settle that."""

    message: str
    rung: Rung = "errors"
    realm: str | None = None
    surface: str | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None
    doubt: str | None = None
    explanation: str | None = None
    """What we know of the cause."""
    kind: Literal["difference", "lost-state", "scenario"] | None = None
    """Set for what we found, rather than the browser."""

    @property
    def location(self) -> str:
        return ":".join(str(part) for part in (self.file, self.file and self.line) if part)

    @property
    def verdict(self) -> Verdict:
        return "UNJUDGED" if self.doubt else "FAIL"


@dataclass(frozen=True)
class View:
    """What a page showed. `closed` when it closed itself before we could look. `screenshot` is a PNG."""

    text: str = ""
    url: str | None = None
    closed: bool = False
    screenshot: bytes | None = None
    markup: str = ""


@dataclass(frozen=True)
class Difference:
    """What each engine stored or showed at `where`, such as `storage.local.kind`. None where one has nothing."""

    where: str
    chromium: Any
    firefox: Any


@dataclass(frozen=True)
class EngineResult:
    """`stopped_by` is what kept the ladder from going on, other than the browser's own refusal."""

    engine: EngineName
    build: str | None = None
    browser: BrowserInfo | None = None
    alive: bool = False
    adaptations: tuple[Adaptation, ...] = ()
    install: Literal["applied", "refused"] | None = None
    refusal: str | None = None
    background: str | None = None
    errors: tuple[Note, ...] = ()
    warnings: tuple[Note, ...] = ()
    ignored: int = 0
    unsettled: str | None = None
    storage: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    surfaces: Mapping[str, View] = field(default_factory=dict)
    climbed: tuple[Rung, ...] = ()
    stopped_by: Refusal | None = None
    compiled: bool = False
    package: str | None = None
    """The digest of the files that ship. `build` covers only the sources beside the manifest."""
    name: str | None = None
    seconds: float = 0.0
    observed: Observed = field(default_factory=dict)
    revisited: Observed | None = None
    """What a second visit found, if there was one."""
    restarted: Observed = field(default_factory=dict)
    """The same, after the background was then stopped and started once more."""
    tosses_coins: bool = False

    def with_notes(self, errors: Iterable[Note] = (), warnings: Iterable[Note] = ()) -> "EngineResult":
        return replace(self, errors=(*self.errors, *errors), warnings=(*self.warnings, *warnings))

    @property
    def rungs(self) -> dict[Rung, Verdict | None]:
        """None for a rung that was not reached."""
        found: dict[Rung, Verdict | None] = {}
        for rung in RUNGS:
            faults = [error.verdict for error in self.errors if error.rung == rung]
            found[rung] = worst(faults) if faults or rung in self.climbed else None
        if self.install == "refused":
            found["install"] = "FAIL"
        return found

    @property
    def verdict(self) -> Verdict:
        return worst(verdict or "UNJUDGED" for verdict in self.rungs.values())


@dataclass(frozen=True)
class ExtensionResult:
    path: str
    engines: tuple[EngineResult, ...]
    differences: tuple[Difference, ...] = ()

    @property
    def name(self) -> str | None:
        return next((result.name for result in self.engines if result.name), None)

    @property
    def build(self) -> str | None:
        return next((result.build for result in self.engines if result.build), None)

    @property
    def verdict(self) -> Verdict:
        return worst(result.verdict for result in self.engines)
