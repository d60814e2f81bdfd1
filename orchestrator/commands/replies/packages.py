"""The JSON of builds, lint and packages."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from manifest_adapters.records import Adaptation, Family
from orchestrator.lint.findings import Level


class BuildWarning(TypedDict):
    message: str
    file: str | None
    line: int | None


class Diagnostic(BuildWarning):
    column: int | None


class Built(TypedDict):
    build: str
    errors: list[Diagnostic]
    warnings: list[BuildWarning]
    running_in: list[str]


Reload = TypedDict("Reload", {"class": str, "ms": int, "refusal": str | None})


class Cycle(TypedDict):
    number: int
    build: str | None
    error: str | None
    debounce_ms: int
    compile_ms: int
    reloads: dict[str, Reload]
    total_ms: int


class Cycles(TypedDict):
    cycles: list[Cycle]


class Stopped(TypedDict):
    stopped: bool


class Adapted(TypedDict):
    """It has `diff` with `--diff`, `out` with `--out`, and otherwise `name`, `manifest` and `warnings`."""

    build: str
    adaptations: list[Adaptation]
    files: list[str]
    name: NotRequired[str]
    manifest: NotRequired[dict[str, Any]]
    warnings: NotRequired[list[BuildWarning]]
    diff: NotRequired[str]
    out: NotRequired[str]


class LintFinding(Diagnostic):
    rule: str
    level: Level
    engines: list[Family]


class LintCounts(TypedDict):
    error: int
    warning: int
    note: int


class Linted(TypedDict):
    path: str
    counts: LintCounts
    findings: list[LintFinding]


class LeftOut(TypedDict):
    file: str
    reason: str


class Zip(TypedDict):
    """With `--list` it has `contents` and `left_out`, in place of the other optional fields."""

    path: str
    engine: Family | None
    entries: int
    size: NotRequired[int]
    sha256: NotRequired[str]
    build: NotRequired[str]
    adaptations: NotRequired[list[Adaptation]]
    contents: NotRequired[list[str]]
    left_out: NotRequired[list[LeftOut]]


class Downloaded(TypedDict):
    kind: Literal["dist", "source"]
    files: list[Zip]
    warnings: list[BuildWarning]


class Unpacked(TypedDict):
    engine: Family
    build: str
    path: str
    adaptations: list[Adaptation]
    warnings: list[BuildWarning]
    launched: bool
    steps: NotRequired[list[str]]
