"""From each package's evidence to findings and facts. Nothing here uses a browser, a clock or the disk."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from manifest_adapters.records import Family
from orchestrator.review.contacts import Contact
from orchestrator.review.evidence import Evidence
from orchestrator.review.findings import Finding
from orchestrator.review.grants import CONTENT_SCRIPTS
from orchestrator.review.kinds import plain_http, remote_code, undeclared_data, weakened_headers
from orchestrator.review.kinds.permissions import judging
from orchestrator.review.kinds.permissions.judging import Permission
from orchestrator.review.result import Host, SharedPermission

_KINDS = (plain_http, remote_code, weakened_headers)
_LEVELS = ("error", "warning", "note")


def judged(evidence: Sequence[Evidence]) -> tuple[list[Finding], tuple[SharedPermission, ...]]:
    shared: dict[tuple[str, bool, bool], dict[Family, Permission]] = {}
    found = list(undeclared_data.findings(evidence))
    for one in evidence:
        family, permissions = one.package.family, list(judging.permissions_in(one))
        for permission in permissions:
            grant = permission.grant
            # Manifest V2 has its hosts under another key.
            shared.setdefault((grant.name, grant.is_optional, grant.key == CONTENT_SCRIPTS), {})[family] = permission
        own = (*_refusal(one), *judging.findings(permissions), *(f for kind in _KINDS for f in kind.findings(one)))
        found += (replace(finding, engines=(family,)) for finding in own)
    return found, tuple(map(SharedPermission, shared.values()))


def merged(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """One that both packages have is told once, at the graver level. Errors come first."""
    kept: dict[tuple[object, ...], Finding] = {}
    for finding in sorted(findings, key=lambda one: _LEVELS.index(one.level)):
        # Each browser's build has a folder of its own.
        key = finding.rule, finding.message, finding.file.rpartition("/")[2], finding.line, finding.column
        first = kept.setdefault(key, finding)
        kept[key] = replace(first, engines=tuple(sorted({*first.engines, *finding.engines})))
    return tuple(kept.values())


def hosts_in(evidence: Sequence[Evidence]) -> tuple[Host, ...]:
    by_host: dict[str, list[tuple[Family, Contact]]] = {}
    for one in evidence:
        for contact in one.contacts:
            by_host.setdefault(contact.host, []).append((one.package.family, contact))
    return tuple(
        Host(name, tuple(dict.fromkeys(one for _, one in seen)), tuple(dict.fromkeys(family for family, _ in seen)))
        for name, seen in sorted(by_host.items())
    )


def _refusal(evidence: Evidence) -> Iterator[Finding]:
    if said := evidence.recording.refusal:
        message = f"{evidence.recording.browser.title} refused the package: {said}"
        mend = "Run `verify` for the cause. If it is not meant for that browser, review the other with --engine."
        yield Finding.at(evidence.package.site_of_key(), "install-refused", "error", message, mend)
