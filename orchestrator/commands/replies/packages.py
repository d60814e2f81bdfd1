"""The JSON of builds, and of what leaves the workspace."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from manifest_adapters.records import Adaptation, Family
from orchestrator.commands.replies.verdicts import Extension, Verdicts
from orchestrator.lint.findings import Level
from orchestrator.notes import Verdict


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


class Upload(TypedDict):
    name: str
    size: int
    sha256: str
    entries: int


class Published(Verdicts):
    """A dry run lacks the optional fields."""

    store: str
    dry_run: bool
    address: str
    id: str | None
    version: str
    channel: str | None
    package: Upload
    source: Upload | None
    warnings: list[str]
    state: NotRequired[str]
    link: NotRequired[str]
    uploaded: NotRequired[bool]
    signed: NotRequired[str | None]


class Link(TypedDict):
    url: str
    id: str
    expires: str
    build: str
    verdict: Verdict
    served: bool
    reach: str


class SharedPackage(TypedDict):
    engine: str
    file: str
    size: int
    sha256: str


class SharedLink(Link):
    extensions: list[Extension]
    packages: list[SharedPackage]


class SharedFolder(Verdicts):
    out: str
    files: list[str]
    reach: str
    build: str | None
    packages: list[SharedPackage]


class Links(TypedDict):
    shares: list[Link]


class Revoked(TypedDict):
    revoked: list[str]
