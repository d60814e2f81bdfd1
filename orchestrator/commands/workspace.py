"""Commands that start a project, and that take its build out of the workspace."""

from pathlib import Path
from typing import Annotated, Literal

from orchestrator.browsers import CHROMIUM, FIREFOX
from orchestrator.commands import options
from orchestrator.commands.groups import WORKSPACE
from orchestrator.commands.own_build import after_own_builds
from orchestrator.commands.registry import Traits, command
from orchestrator.parameters import Offers, Param
from orchestrator.reply import Reply
from orchestrator.workspace.context import Context

Launch = Annotated[
    bool, Param("Open a window with the build, on a new profile and the ordinary network.", user_only=True)
]


def _starter_slugs(_workspace: Path) -> Offers:
    from orchestrator.starters.catalog import starters

    return {"list": "", **{starter.slug: starter.summary for starter in starters()}}


def _has_project(workspace: Path) -> bool:
    """Then `template literals would be clearer` cannot be asking for a starter."""
    from orchestrator.build.folders import manifest_prefix

    return manifest_prefix(workspace) is not None


@command(WORKSPACE, Traits(could_be_prose=_has_project, writes_anywhere=True, core=True))
async def template(
    context: Context,
    words: Annotated[
        list[str] | None,
        Param(
            "A starter's slug, a few words about what you want, or `list`.",
            positional=True,
            metavar="SLUG|WORDS|list",
            free_text=True,
            offers=_starter_slugs,
        ),
    ] = None,
) -> Reply:
    """Start a project from a starter, in an empty workspace."""
    import asyncio

    from orchestrator.starters.replies import list_starters, start_recorded_project

    asked = " ".join(words or ()).strip()
    if asked.lower() in ("", "list"):
        return list_starters()
    return await asyncio.to_thread(start_recorded_project, context, asked)


@command(WORKSPACE, Traits(core=True))
async def download(
    context: Context,
    kind: Annotated[
        Literal["dist", "source"],
        Param("A package for each browser, or the source.", positional=True, metavar="[dist|source]"),
    ] = "dist",
    engine: options.Engine = None,
    adapt: options.Adapt = None,
    build: options.OwnBuild = False,
    list: Annotated[bool, Param("Write nothing: show each zip's files, and why each other file is left out.")] = False,
) -> Reply:
    """Write reproducible zips to .out/: one for each browser, or the source."""
    import asyncio

    from orchestrator.release.download import download_packages, download_source

    if kind == "source":
        return await asyncio.to_thread(download_source, context.workspace, only_list=list)
    settings = context.settings(engine=engine, adapt=adapt)
    async with after_own_builds(context, build, [context.workspace], settings.families) as built:
        return await asyncio.to_thread(download_packages, built, settings, only_list=list)


@command(WORKSPACE)
async def run_in_chrome(context: Context, launch: Launch = False, adapt: options.Adapt = None) -> Reply:
    """Write the unpacked build to .out/chromium, and say how to load it in your own Chrome."""
    from orchestrator.release.run_in import run_in

    return await run_in(context, CHROMIUM, context.settings(adapt=adapt).adapt, launch)


@command(WORKSPACE)
async def run_in_firefox(context: Context, launch: Launch = False, adapt: options.Adapt = None) -> Reply:
    """Write the unpacked build to .out/firefox, and say how to load it in your own Firefox."""
    from orchestrator.release.run_in import run_in

    return await run_in(context, FIREFOX, context.settings(adapt=adapt).adapt, launch)
