"""Commands about the programs on this computer."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated

from engines import posix
from orchestrator.commands import options
from orchestrator.commands.firefox_versions import versions_asked, with_firefox_version
from orchestrator.commands.groups import COMPUTER
from orchestrator.commands.registry import CommandContext, Traits, command
from orchestrator.errors import Exit, UsageError
from orchestrator.parameters import Param
from orchestrator.reply import Reply
from orchestrator.text import columns
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from engines.discover import Program


@command(COMPUTER)
async def doctor(
    context: CommandContext, engine: options.Engine = None, firefox_version: options.FirefoxVersion = None
) -> Reply:
    """Show the programs that were found, start each browser, and say how to mend what is missing or fails."""
    from orchestrator.harness.doctor import examine
    from orchestrator.harness.network.rules import Network
    from orchestrator.harness.process import Surroundings

    versions = versions_asked(firefox_version, [context.workspace], context.progress)
    if len(versions) > 1:
        raise UsageError("bad-arguments", "doctor looks at one Firefox: give --firefox-version once.")
    context = with_firefox_version(context, next(iter(versions), None))
    settings = context.settings(engine=engine)
    needed = _needed(settings)
    tools = await examine(settings.browsers, Surroundings(context.workspace, context.env, Network()))
    lacking = [tool for tool in tools if tool.problem and tool.name in needed]
    rows = [
        [tool.name, tool.version or ("missing" if tool.name in needed else "not needed"), str(tool.path or "")]
        for tool in tools
    ]
    lines = [columns(rows), ""]
    for tool in lacking:
        lines += [tool.problem or "", *[f"  To mend it: {tool.remedy}"] * bool(tool.remedy)]
    if not lacking:
        verify = "verify" if settings.engine == "both" else f"verify --engine {settings.engine}"
        lines.append(f"Everything that `{verify}` needs is here, and starts.")
    data = {tool.name: {**asdict(tool), "path": tool.path and str(tool.path)} for tool in tools}
    return Reply("\n".join(lines), {"ok": not lacking, "tools": data}, Exit.UNJUDGED if lacking else Exit.OK)


@command(COMPUTER, Traits(user_only=True, own_process=True))
async def setup(
    context: CommandContext,
    engine: options.Engine = None,
    system: Annotated[bool, Param("Also install system packages, with sudo if need be.")] = False,
    node: Annotated[bool, Param("Also get Node.js, which plain JavaScript does not need.")] = False,
    current_firefox: Annotated[bool, Param("Also fetch the current Firefox release, beside any other.")] = False,
    firefox_version: Annotated[
        list[str] | None,
        Param("Get this Firefox, such as 146, 140esr, latest or min, beside any other. Repeatable.", metavar="VERSION"),
    ] = None,
) -> Reply:
    """Get the programs that are missing."""
    from engines.install import install, install_current_firefox

    posix.raise_on_ending_signals()
    versions = versions_asked(firefox_version, [context.workspace], context.progress)
    context = with_firefox_version(context, next(iter(versions), None))
    wanted = [*_needed(context.settings(engine=engine)), *(["node"] if node else [])]
    if versions and "firefox" not in wanted:
        raise UsageError("bad-arguments", "--firefox-version needs Firefox, and the engine is chromium: drop one.")
    install(wanted, context.env, system=system, progress=context.progress)
    for version in versions[1:]:
        install(["firefox"], with_firefox_version(context, version).env, system=system, progress=context.progress)
    if current_firefox:
        context.progress(f"The current Firefox is {install_current_firefox(context.progress)}")
    reply = await doctor.run(context, engine=engine)
    return replace(reply, text=f"{reply.text}\n{_how_to_use_version(context)}") if versions else reply


def mention_unused_versions(context: CommandContext) -> None:
    """A matrix that sets up a version and forgets to ask for it would pass on some other Firefox."""
    from engines import discover, firefox_versions

    chosen = context.env.get(firefox_versions.VARIABLE) or context.env.get(discover.PROGRAMS["firefox"].variable)
    if not chosen and (releases := firefox_versions.newest_first(discover.firefox_releases())):
        context.progress(f"Using the default Firefox. To use {' or '.join(releases)}, give --firefox-version.")


def _how_to_use_version(context: CommandContext) -> str:
    from engines.firefox_versions import VARIABLE
    from orchestrator.reports.github.runner import set_for_later_steps

    asked = context.env[VARIABLE]
    if set_for_later_steps(context.env, VARIABLE, asked):
        return f"The later steps of this job use it: {VARIABLE} is set for them."
    return f"To use this Firefox, run `verify --firefox-version {asked}`, or set {VARIABLE}={asked} for every command."


def _needed(settings: Settings) -> list["Program"]:
    from engines.discover import NEEDED_FOR

    return [program for family in settings.families for program in NEEDED_FOR[family]]
