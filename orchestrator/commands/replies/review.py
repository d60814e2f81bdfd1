"""The JSON of `review`."""

from typing_extensions import TypedDict

from manifest_adapters.records import Family
from orchestrator.commands.replies.packages import Diagnostic, LintCounts
from orchestrator.lint.findings import Level
from orchestrator.notes import Verdict
from orchestrator.review.kinds.permissions.use import Status


class ReviewFinding(Diagnostic):
    kind: str
    level: Level
    engines: list[Family]
    mend: str | None
    package: str | None
    store_rules: dict[str, str]


class ApiCall(TypedDict):
    api: str
    when: str


class CodePlace(TypedDict):
    file: str
    line: int | None
    column: int | None
    package: str | None


class Permission(TypedDict):
    name: str
    key: str
    status: Status
    reason: str
    calls: list[ApiCall]
    places: list[CodePlace]
    narrower: str | None
    prompts: dict[str, list[str]]
    engines: list[Family]


class SentData(TypedDict):
    data: str
    encodings: list[str]
    when: str
    category: str


class ContactedHost(TypedDict):
    host: str
    sent: list[SentData]
    plain_http: bool
    requests: list[str]
    engines: list[str]


class Moves(TypedDict):
    made: int
    left: int


class Reviewed(TypedDict):
    path: str
    name: str | None
    verdict: Verdict
    counts: LintCounts
    findings: list[ReviewFinding]
    permissions: list[Permission]
    hosts: list[ContactedHost]
    data_seen: dict[str, list[str]]
    explored: dict[str, Moves]
    not_reviewed: list[str]
    remarks: list[str]
