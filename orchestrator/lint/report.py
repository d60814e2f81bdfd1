"""Findings as text and as JSON."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from orchestrator.errors import Exit
from orchestrator.lint.findings import Finding
from orchestrator.reply import Reply
from orchestrator.text import counted, one_line

_LEVELS = ("error", "warning", "note")


def lint_reply(findings: Sequence[Finding], path: str, strict: bool) -> Reply:
    """`path` is the extension as the user named it."""
    tally = Counter[str](finding.level for finding in findings)
    failed = tally["error"] or (strict and tally["warning"])
    totals = ", ".join(counted(tally[level], level) for level in _LEVELS if tally[level]) or "No findings"
    data = {
        "path": path,
        "counts": {level: tally[level] for level in _LEVELS},
        "findings": [asdict(finding) for finding in findings],
    }
    return Reply("\n".join([*map(finding_row, findings), f"{totals}."]), data, Exit.FAILED if failed else Exit.OK)


def finding_row(finding: Finding) -> str:
    place = ":".join(str(part) for part in (finding.file, finding.line, finding.column) if part)
    return one_line(f"{place}: {finding.level}: {finding.message} [{finding.rule}]")
