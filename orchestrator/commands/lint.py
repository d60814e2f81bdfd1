"""The command that reads an extension and starts nothing."""

import json
from typing import Annotated

from orchestrator.commands import options
from orchestrator.commands.registry import Context, Param, Reply, command
from orchestrator.commands.verdicts import GROUP, WHAT_A_PATH_IS, locate
from orchestrator.errors import UsageError


@command(GROUP)
async def lint(
    context: Context,
    path: Annotated[str, Param(WHAT_A_PATH_IS, positional=True, metavar="[PATH]", path_in=str)] = ".",
    sarif: Annotated[str | None, Param("Also write the findings as SARIF 2.1.0.", metavar="FILE", path_in=str)] = None,
    engine: options.Engine = None,
    strict: Annotated[bool | None, Param("Exit 1 on warnings too.", flag="--strict/--no-strict")] = None,
) -> Reply:
    """Find manifest faults, missing files and permissions, APIs that a browser lacks, and what the stores reject."""
    from orchestrator.build.source import root_of
    from orchestrator.lint.report import lint_reply
    from orchestrator.lint.run import lint_extension
    from orchestrator.lint.sarif import sarif_log
    from orchestrator.reports.replacing import check_replaceable

    settings = context.settings(engine=engine, strict=strict)
    located = locate(context, path)
    findings = lint_extension(located, settings.engines, settings.disable_rules)
    if sarif is not None:
        log = json.dumps(sarif_log(findings, root_of(located), context.workspace), indent=2)
        file = context.workspace / sarif
        try:
            check_replaceable(file, "--sarif", sarif)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{log}\n", encoding="utf-8")
        except OSError as error:
            raise UsageError("cannot-write", f"--sarif names {sarif}: {error.strerror}. Name another file.") from None
    return lint_reply(findings, path, settings.strict)
