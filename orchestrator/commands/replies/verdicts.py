"""The JSON of verdicts, and of the errors in them."""

from typing import Any, Literal, NotRequired

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from manifest_adapters.records import Adaptation
from orchestrator.notes import Rung, Verdict


class Refusal(TypedDict):
    code: str
    message: str


class SourceLine(TypedDict):
    line: int
    text: str


class Note(TypedDict):
    """An error or a warning. `kind` is null when the browser itself reported it."""

    message: str
    rung: Rung
    realm: str | None
    surface: str | None
    file: str | None
    line: int | None
    column: int | None
    doubt: str | None
    explanation: str | None
    kind: str | None
    steps: NotRequired[list[str]]
    source: NotRequired[list[SourceLine]]
    advice: NotRequired[str]
    command: NotRequired[str]


class Counts(TypedDict):
    ran: int
    total: int


class FileCoverage(Counts):
    not_run: list[int]


class Coverage(TypedDict):
    functions: Counts
    files: dict[str, FileCoverage]
    without_a_map: list[str]


class Surface(TypedDict):
    text: str
    url: str
    closed: bool


class FailedStep(TypedDict):
    line: str
    tree: str


class ScenarioRun(TypedDict):
    file: str
    verdict: Verdict
    failed_step: NotRequired[FailedStep]


class Baseline(TypedDict):
    hidden: int
    gone: int
    untried: int


class NotReached(TypedDict):
    what: str
    why: str


class Explored(TypedDict):
    actions: int
    complete: bool
    left: int
    host_script_ms: int | None
    not_reached: list[NotReached]


class Run(TypedDict):
    """One extension in one browser."""

    verdict: Verdict
    alive: bool
    version: str | None
    browser_build: str | None
    build: str | None
    rungs: dict[str, Literal[Verdict, "SKIPPED"]]
    install: Literal["applied", "refused"] | None
    refusal: str | None
    background: str | None
    compiled: bool
    judged: NotRequired[str]
    adaptations: list[Adaptation]
    errors: list[Note]
    warnings: list[Note]
    command: NotRequired[str]
    ignored: int
    baseline: NotRequired[Baseline]
    updated_from: NotRequired[str]
    settled: bool
    storage: dict[str, dict[str, Any]]
    surfaces: dict[str, Surface]
    scenarios: NotRequired[list[ScenarioRun]]
    failed_step: NotRequired[FailedStep]
    coverage: Coverage
    explored: NotRequired[Explored]
    error: Refusal | None
    running_build: NotRequired[str | None]


@with_config(ConfigDict(extra="allow"))
class Difference(TypedDict):
    """It also has what each browser stored or showed there, under the browser's id."""

    where: str
    steps: NotRequired[list[str]]


class Extension(TypedDict):
    path: str
    build: str | None
    verdict: Verdict
    differences: list[Difference]
    engines: dict[str, Run]


class Verdicts(TypedDict):
    verdict: Verdict
    extensions: list[Extension]


class Shard(TypedDict):
    index: int
    count: int
    paths: int
    of: int
    scenarios: NotRequired[int]
    of_scenarios: NotRequired[int]


class Verified(TypedDict):
    """`verdict` is null for a shard that has nothing to judge."""

    verdict: Verdict | None
    extensions: list[Extension]
    shard: NotRequired[Shard]


class NetworkReach(TypedDict):
    online: bool
    allow_host: list[str]


class LiveVerdicts(Verdicts):
    answered_from: list[str]
    network: NetworkReach


class FirefoxVerdict(Extension):
    extensions: list[Extension]


class Check(TypedDict):
    kind: str
    level: Literal["error", "warning", "off"]
    default: Literal["error", "warning"]
    finds: str
    in_scenarios: bool


class Checks(TypedDict):
    checks: list[Check]
