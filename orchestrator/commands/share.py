"""The command that shows a build to someone else."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from orchestrator.commands import options
from orchestrator.commands.groups import WORKSPACE
from orchestrator.commands.own_build import after_own_builds
from orchestrator.commands.registry import CommandContext, Traits, command
from orchestrator.errors import UsageError
from orchestrator.harness.network.rules import NO_NETWORK_OPTIONS, NetworkOptions
from orchestrator.parameters import Param
from orchestrator.reply import Reply

_EXPOSES = "Whoever has a share's link or folder gets the extension's packages, screenshots, page text and errors."


def _exposes(arguments: Mapping[str, Any]) -> str:
    return "" if arguments.get("list") or arguments.get("revoke") else _EXPOSES


@command(WORKSPACE, Traits(needs_confirmation=True, exposes=_exposes))
async def share(
    context: CommandContext,
    link: Annotated[
        str | None, Param("With --revoke: only this link, or the one with this id.", positional=True, metavar="[LINK]")
    ] = None,
    revoke: Annotated[bool, Param("End LINK, or every link of the workspace.")] = False,
    list: Annotated[bool, Param("Show the links that still last.")] = False,
    serve: Annotated[bool, Param("Serve the links again, as after a reboot.")] = False,
    bind: Annotated[
        str | None, Param("Serve at this IP address. Default: 127.0.0.1.", metavar="ADDRESS[:PORT]", user_only=True)
    ] = None,
    out: Annotated[
        str | None, Param("Make no link: write the report here, for a static host.", metavar="DIR", path_in=str)
    ] = None,
    engine: options.Engine = None,
    adapt: options.Adapt = None,
    open: options.Open = None,
    scenario: options.Scenario = None,
    build: options.OwnBuild = False,
    network: NetworkOptions = NO_NETWORK_OPTIONS,
) -> Reply:
    """Freeze the build's verdicts, screenshots and packages under an unguessable link that lasts 30 days."""
    import asyncio

    from orchestrator.share import replies
    from orchestrator.share.binding import Binding

    modes = {"--revoke": revoke, "--list": list, "--serve": serve, "--out": out is not None}
    _check_modes([flag for flag, given in modes.items() if given], link, bind)
    asked = Binding() if bind is None else Binding.parse(bind)
    if revoke:
        return await asyncio.to_thread(replies.revoke_links, context.workspace, link, None if bind is None else asked)
    if list:
        return replies.list_links(context.workspace)
    if serve:
        return await asyncio.to_thread(replies.serve_again, context.workspace, asked)

    from orchestrator.build.source import read_source
    from orchestrator.commands.scenario_file import read_scenarios
    from orchestrator.share.export import Export
    from orchestrator.share.freeze import freeze
    from orchestrator.share.serving import check_servable
    from orchestrator.share.store import make_share_folder

    settings = context.settings(engine=engine, adapt=adapt, open=open)
    rules = network.read(context.workspace)
    steps = read_scenarios(context, scenario)
    export = None if out is None else Export(context.workspace, out)
    async with after_own_builds(context, build, [context.workspace], settings.families) as context:
        settings = replace(settings, built=context.built)
        if export:
            return replies.write_out(export, await freeze(context, settings, rules, steps))
        read_source(context.workspace, settings.families[0])  # A folder with no extension gets no state.
        shares = make_share_folder(context.workspace, asked.address)
        check_servable(shares, asked)
        return await asyncio.to_thread(replies.make_link, shares, asked, await freeze(context, settings, rules, steps))


def _check_modes(modes: list[str], link: str | None, bind: str | None) -> None:
    if len(modes) > 1:
        raise UsageError("bad-arguments", f"{' and '.join(modes)} do different things: give one.")
    if link is not None and modes != ["--revoke"]:
        raise UsageError("bad-arguments", f"A link goes with --revoke. To share a folder, use `-C {link} share`.")
    if bind is not None and modes in (["--list"], ["--out"]):
        raise UsageError("bad-arguments", f"{modes[0]} serves nothing: drop --bind.")
