"""Builds and their adaptations, as text and JSON."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from orchestrator.browsers import Browser
from orchestrator.build.package import Build
from orchestrator.errors import BuildError, Refusal
from orchestrator.reply import Reply
from orchestrator.text import counted, hanging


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


def built_reply(builds: Mapping[Browser, Build], reloads: Mapping[Browser, Refusal | None]) -> Reply:
    source = next(iter(builds.values())).source
    warnings = findings_json(builds.values())
    reloaded = [browser for browser, refusal in reloads.items() if not refusal]
    lines = [*findings_text(warnings), f"Built {source.digest}: {counted(len(source.files), 'file')}."]
    if reloaded:
        lines.append(f"It runs in {' and '.join(browser.title for browser in reloaded)}.")
    refusals = [Reply.refusing(refusal) for refusal in reloads.values() if refusal]
    data = {
        "build": source.digest,
        "errors": [],
        "warnings": warnings,
        "running_in": [browser.id for browser in reloaded],
    }
    if not refusals:
        return Reply("\n".join(lines), data)
    notices = tuple(notice for refusal in refusals for notice in refusal.notices)
    return Reply("\n".join(lines), {**data, **refusals[0].data}, refusals[0].exit_code, notices)


def not_built_reply(error: BuildError, running: Sequence[Build]) -> Reply:
    refusal = Reply.refusing(error)
    errors = (error, *error.others)
    faults = [{"message": one.message, "file": one.file, "line": one.line, "column": one.column} for one in errors]
    text = "\n".join(
        [*(one.sentence for one in errors), " ".join(["The build failed.", *map(still_runs, running[:1])])]
    )
    return replace(refusal, text=text, data={**refusal.data, "build": None, "errors": faults, "warnings": []})


def still_runs(older: Build) -> str:
    return f"Build {older.source.digest}{' (adapted)' if older.adaptations else ''} still runs."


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
