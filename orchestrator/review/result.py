"""What a review consists of."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from manifest_adapters.records import Family
from orchestrator.notes import Verdict
from orchestrator.review.contacts import Contact, Sent
from orchestrator.review.findings import Finding
from orchestrator.review.kinds.permissions.judging import Permission
from orchestrator.review.kinds.permissions.use import Use
from orchestrator.review.marks import Data
from orchestrator.review.record.run import Recording

_BY_KNOWLEDGE = ("used", "not-seen", "unused")


@dataclass(frozen=True)
class SharedPermission:
    """One permission, in each package that asks for it."""

    by_family: Mapping[Family, Permission]

    @property
    def first(self) -> Permission:
        """From the browser that saw the most of it."""
        return min(self.by_family.values(), key=lambda one: _BY_KNOWLEDGE.index(one.use.status))

    @property
    def use(self) -> Use:
        return self.first.use


@dataclass(frozen=True)
class Host:
    """A host that was contacted, in any browser."""

    name: str
    contacts: tuple[Contact, ...]
    engines: tuple[Family, ...]

    @property
    def sent(self) -> dict[Sent, str]:
        """Each kind of data, and when it first went there."""
        first: dict[Data, tuple[Sent, str]] = {}
        for contact in reversed(self.contacts):
            first |= {one.data: (one, contact.when) for one in contact.sent}
        return dict(sorted(first.values(), key=lambda pair: pair[0].data.id))

    @property
    def is_plain_http(self) -> bool:
        return any(one.url.startswith("http:") for one in self.contacts)


@dataclass(frozen=True)
class Review:
    """`gaps` are the parts that could not be done. `remarks` are what else a reader should know of the run."""

    path: str
    name: str | None
    version: str
    findings: tuple[Finding, ...]
    permissions: tuple[SharedPermission, ...]
    hosts: tuple[Host, ...]
    recordings: tuple[Recording, ...]
    gaps: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    is_strict: bool = False

    @property
    def counts(self) -> dict[str, int]:
        tally = Counter[str](finding.level for finding in self.findings)
        return {level: tally[level] for level in ("error", "warning", "note")}

    @property
    def verdict(self) -> Verdict:
        if self.counts["error"] or (self.is_strict and self.counts["warning"]):
            return "FAIL"
        return "UNJUDGED" if self.gaps else "PASS"
