"""Findings as a SARIF 2.1.0 log."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from orchestrator import __version__
from orchestrator.lint.findings import RULES, Finding
from orchestrator.text import one_line, printable

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def sarif_log(
    findings: Sequence[Finding], folder: Path, repository: Path, known: Mapping[str, str] = RULES
) -> dict[str, Any]:
    """`folder` is what the findings' files count from. Code scanning wants them from the repository's top."""
    validators = {one.rule: f"Mozilla's validator reports {one.rule}." for one in findings if one.rule not in known}
    texts = {**known, **validators}
    rules = [_rule(rule, text) for rule, text in texts.items()]
    run = {
        "tool": {"driver": {"name": "orchestrator", "version": __version__, "rules": rules}},
        "columnKind": "utf16CodeUnits",
        "results": [_result(one, list(texts).index(one.rule), _uri(folder / one.file, repository)) for one in findings],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(rule: str, text: str) -> dict[str, Any]:
    advice = "Each result says what to change. `orchestrator verify` shows whether the extension runs."
    return {
        "id": rule,
        "shortDescription": {"text": text},
        "fullDescription": {"text": text},
        "help": {"text": f"{text} {advice}"},
    }


def _result(finding: Finding, index: int, uri: str) -> dict[str, Any]:
    region = {"startLine": finding.line or 1} | ({"startColumn": finding.column} if finding.column else {})
    return {
        "ruleId": finding.rule,
        "ruleIndex": index,
        "level": finding.level,
        "message": {"text": _plain(finding.message)},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
        "properties": {"engines": list(finding.engines)},
    }


def _uri(file: Path, repository: Path) -> str:
    if file.is_relative_to(repository):
        return quote(os.fsencode(file.relative_to(repository).as_posix()))
    return file.as_uri()


def _plain(message: str) -> str:
    """In SARIF's plain text, `[a](b)` is a link and `{0}` a placeholder."""
    text = printable(one_line(message))
    if "](" in text:
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return text.replace("{", "{{").replace("}", "}}")
