"""Mozilla's own validator, addons-linter, which is what its store runs on an upload."""

import html
import json
import re
import subprocess
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from engines.errors import SetupFailed
from engines.scratch import Scratch
from manifest_adapters.records import MANIFEST_FILE
from orchestrator.build.builder import Builder
from orchestrator.build.compile.npm import Npm
from orchestrator.build.package import Build
from orchestrator.build.tree import write_tree
from orchestrator.errors import BuildError, NotBuilt
from orchestrator.lint.findings import Finding, Level
from orchestrator.workspace.context import Context

_NODE = ">=20"
_SECONDS = 600
_LEVELS: Mapping[str, Level] = {"errors": "error", "warnings": "warning", "notices": "note"}
_LONGEST_MESSAGE = 600


def with_validators_findings(
    found: list[Finding], builder: Builder, adapt: bool | None, context: Context
) -> list[Finding]:
    try:
        build = builder.build("firefox", adapt)
    except NotBuilt:
        raise
    except BuildError as error:
        message = f"Mozilla's validator was not run, since there is no package. {error.message}"
        return [
            *found,
            Finding("no-package", "error", message, error.file or MANIFEST_FILE, error.line, engines=("firefox",)),
        ]
    return [*found, *validators_findings(build, context)]


def validators_findings(build: Build, context: Context, *, self_hosted: bool = False) -> list[Finding]:
    npm = Npm(context.env, context.progress)
    program, node = npm.tool("addons-linter") / "bin" / "addons-linter", npm.node_for([_NODE])
    with closing(Scratch()) as scratch:
        write_tree(build.files, folder := scratch.folder / "package")
        flags = ["--output=json", "--boring", *["--self-hosted"] * self_hosted]
        # Into a file, since it ends before a pipe has taken a long report.
        child = scratch.spawn([node, program, *flags, folder], context.env, log := scratch.folder / "report")
        try:
            child.wait(_SECONDS)
            printed = log.read_text(errors="replace")
            report = json.JSONDecoder().raw_decode(printed, max(printed.find('{"'), 0))[0]
        except (subprocess.TimeoutExpired, ValueError):
            raise SetupFailed(f"Mozilla's validator gave no report: {log.read_text(errors='replace')[-300:]}") from None
    return [_finding(row, level, build) for kind, level in _LEVELS.items() for row in report[kind]]


def _finding(row: Mapping[str, Any], level: Level, build: Build) -> Finding:
    parts = dict.fromkeys(
        " ".join(str(part).split()).rstrip(".") for key in ("message", "description") if (part := row.get(key))
    )
    message = html.unescape(re.sub(r"</?(a|code)\b[^>]*>", "", ". ".join(parts)))[:_LONGEST_MESSAGE]
    file, line, column = build.source_place(row.get("file") or MANIFEST_FILE, row.get("line"), row.get("column"))
    return Finding(str(row["code"]), level, f"{message}.", file, line, column, ("firefox",))
