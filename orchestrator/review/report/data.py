"""A review for programs: JSON, SARIF and JUnit."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from lxml import etree

from orchestrator.lint.findings import RULES
from orchestrator.lint.sarif import sarif_log
from orchestrator.review.findings import KINDS, Finding
from orchestrator.review.kinds.undeclared_data import CATEGORIES
from orchestrator.review.report.text import findings_text
from orchestrator.review.report.words import LIMITS, boxes_to_tick, categories_sent
from orchestrator.review.result import Host, Review, SharedPermission
from orchestrator.text import printable

_MOST_REQUESTS = 20


def review_json(review: Review) -> dict[str, Any]:
    return {
        "path": review.path,
        "name": review.name,
        "verdict": review.verdict,
        "counts": review.counts,
        "findings": list(map(_finding, review.findings)),
        "permissions": list(map(_permission, review.permissions)),
        "hosts": list(map(_host, review.hosts)),
        "data_seen": {"firefox": categories_sent(review), "chromium": boxes_to_tick(review)},
        "explored": {one.browser.id: {"made": one.moves_made, "left": one.moves_left} for one in review.recordings},
        "not_reviewed": list(review.gaps),
        "remarks": [*review.remarks, LIMITS],
    }


def review_sarif(review: Review, folder: Path, repository: Path) -> bytes:
    whole = [
        replace(one, message=" ".join(filter(None, [one.message, one.mend, *one.store_rules.values()])))
        for one in review.findings
    ]
    rules = {**{name: kind.summary for name, kind in KINDS.items()}, **RULES}
    return f"{json.dumps(sarif_log(whole, folder, repository, rules), indent=2)}\n".encode()


def review_junit(review: Review) -> bytes:
    """A case for each kind, one for the linters, and one for whether all of it could be done."""
    failing = [one for one in review.findings if one.level == "error" or (review.is_strict and one.level == "warning")]
    by_case = {kind: [one for one in failing if one.rule == kind] for kind in KINDS}
    by_case["lint"] = [one for one in failing if one.rule not in KINDS]
    faults = {name: ("failure", findings_text(found)) for name, found in by_case.items()}
    faults["complete"] = "error", "\n".join(review.gaps)
    counts = {
        f"{tag}s": str(sum(kind == tag and bool(text) for kind, text in faults.values()))
        for tag in ("failure", "error")
    }
    root, title = etree.Element("testsuites", name="orchestrator review"), printable(f"{review.path} [review]")
    suite = etree.SubElement(root, "testsuite", {"name": title, "tests": str(len(faults)), **counts})
    for name, (tag, text) in faults.items():
        case = etree.SubElement(suite, "testcase", classname=title, name=name)
        if text:
            etree.SubElement(case, tag, message=printable(text.partition("\n")[0])).text = printable(text)
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def _finding(finding: Finding) -> dict[str, Any]:
    fields = asdict(finding)
    return {"kind": fields.pop("rule"), **fields, "store_rules": finding.store_rules}


def _permission(permission: SharedPermission) -> dict[str, Any]:
    grant, use = permission.first.grant, permission.use
    return {
        "name": grant.name,
        "key": grant.key,
        "status": use.status,
        "reason": use.reason,
        "calls": [{"api": name, "when": when} for name, when in use.calls.items()],
        "places": list(map(asdict, use.sites)),
        "narrower": use.narrower and f"Every call seen {use.narrower}.",
        "prompts": {family: list(one.prompts) for family, one in permission.by_family.items()},
        "engines": list(permission.by_family),
    }


def _host(host: Host) -> dict[str, Any]:
    sent = [
        {"data": one.data.id, "encodings": list(one.encodings), "when": when, "category": CATEGORIES[one.data][0]}
        for one, when in host.sent.items()
    ]
    requests = list(dict.fromkeys(f"{one.method} {one.url}" for one in host.contacts))[:_MOST_REQUESTS]
    return {
        "host": host.name,
        "sent": sent,
        "plain_http": host.is_plain_http,
        "requests": requests,
        "engines": list(host.engines),
    }
