"""Builds and their adaptations, as text and JSON."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from orchestrator.build.package import Build
from orchestrator.commands.registry import Reply
from orchestrator.reports.text import counted, hanging


def adapted_reply(build: Build) -> Reply:
    changes = [hanging(f"  {change.rule} ({change.effect}): ", change.message) for change in build.adaptations]
    heading = f"{counted(len(changes), 'change')} for Firefox" + (":" if changes else ".")
    warnings = findings_json([build])
    text = [json.dumps(build.manifest, indent=2, ensure_ascii=False), "", heading, *changes, *findings_text(warnings)]
    data = {
        "build": build.source.digest,
        "name": build.name,
        "manifest": build.manifest,
        "adaptations": [asdict(change) for change in build.adaptations],
        "files": sorted(build.added_files),
        "warnings": warnings,
    }
    return Reply("\n".join(text), data)


def findings_json(builds: Iterable[Build]) -> list[dict[str, Any]]:
    findings = {finding: build for build in builds for finding in build.findings}
    return [
        {**asdict(found), "file": found.file and build.source_file(found.file)} for found, build in findings.items()
    ]


def findings_text(findings: Iterable[dict[str, Any]]) -> list[str]:
    rows = []
    for found in findings:
        location = "".join(f"{part}:" for part in (found["file"], found["line"]) if part)
        rows.append(hanging(f"{location} warning: ".lstrip(), found["message"]))
    return rows
