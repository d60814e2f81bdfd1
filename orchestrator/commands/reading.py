"""Commands that read an extension and start no browser."""

import json
from contextlib import closing
from typing import Annotated

from orchestrator.commands import options
from orchestrator.commands.groups import VERDICTS
from orchestrator.commands.options import locate
from orchestrator.commands.registry import READS_ONLY, CommandContext, command
from orchestrator.errors import UsageError
from orchestrator.parameters import Param
from orchestrator.reply import Reply
from orchestrator.workspace.overwriting import SARIF, check_replaceable


@command(VERDICTS, READS_ONLY)
async def adapt(
    context: CommandContext,
    path: options.Extension = ".",
    diff: Annotated[bool, Param("Print the changes as a patch, which `git apply` takes.")] = False,
    out: Annotated[
        str | None, Param("Write Firefox's package into this new folder.", metavar="DIR", user_only=True)
    ] = None,
) -> Reply:
    """Show the manifest that Firefox gets, and each change with its reason. Starts no browser."""
    from orchestrator.release.builds import builder_for
    from orchestrator.release.port import patch_reply, write_port
    from orchestrator.reports.builds import adapted_reply

    if diff and out is not None:
        raise UsageError("bad-arguments", "--diff and --out do different things: give one.")
    with closing(builder_for(locate(context, path), context)) as builder:
        build = builder.build("firefox", True)
        if out is not None:
            return write_port(build, context.workspace / out, out)
        return patch_reply(build, context.workspace) if diff else adapted_reply(build)


@command(VERDICTS)
async def lint(
    context: CommandContext,
    path: options.Extension = ".",
    sarif: Annotated[str | None, Param("Also write the findings as SARIF 2.1.0.", metavar="FILE", path_in=str)] = None,
    engine: options.Engine = None,
    strict: Annotated[bool | None, Param("Exit 1 on warnings too.", flag="--strict/--no-strict")] = None,
    stores: Annotated[bool, Param("Also run Mozilla's validator on the Firefox package. Needs Node.")] = False,
) -> Reply:
    """Find manifest faults, missing files and permissions, APIs that a browser lacks, and what the stores reject."""
    import asyncio

    from orchestrator.build.source import root_of
    from orchestrator.lint.report import lint_reply
    from orchestrator.lint.run import lint_extension
    from orchestrator.lint.sarif import sarif_log
    from orchestrator.reports.places import Repository

    settings = context.settings(engine=engine, strict=strict)
    located = locate(context, path)
    findings = lint_extension(located, settings.families, settings.disable_rules)
    if stores and "firefox" in settings.families:
        from orchestrator.lint.validator import with_validators_findings
        from orchestrator.release.builds import builder_for

        with closing(builder_for(located, context)) as builder:
            findings = await asyncio.to_thread(with_validators_findings, findings, builder, settings.adapt, context)
    if sarif is not None:
        top = Repository(context.workspace, context.env).root
        log = json.dumps(sarif_log(findings, root_of(located), top), indent=2)
        file = context.workspace / sarif
        try:
            check_replaceable(file, SARIF, sarif)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{log}\n", encoding="utf-8")
        except OSError as error:
            raise UsageError("cannot-write", f"--sarif names {sarif}: {error.strerror}. Name another file.") from None
    return lint_reply(findings, path, settings.strict)
