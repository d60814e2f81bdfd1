"""The commands that make recordings of real sites."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from orchestrator.commands import options
from orchestrator.commands.groups import SITES
from orchestrator.commands.own_build import after_own_builds
from orchestrator.commands.registry import CommandContext, Traits, command
from orchestrator.errors import UsageError
from orchestrator.harness.network.rules import NetworkOptions
from orchestrator.parameters import Param
from orchestrator.reply import Reply

_SHORTEST_HIDDEN = 4

Hide = Annotated[
    list[str] | None,
    Param("Also replace this text, such as your name or e-mail address. Repeatable.", metavar="TEXT", secret=True),
]
Keep = Annotated[
    list[str] | None,
    Param("This cookie, header or field holds no credential. Repeatable.", metavar="NAME", user_only=True),
]


@command(SITES, Traits(user_only=True, own_process=True, replaces_files=True))
async def site_record(
    context: CommandContext,
    url: Annotated[str, Param("The page to start at.", positional=True, metavar="URL")],
    path: options.Extension = ".",
    out: Annotated[str | None, Param("The file to write. Default: HOST.har.", metavar="FILE", path_in=str)] = None,
    headed: Annotated[bool, Param("Show the window, to log in and click about. Enter ends it.")] = False,
    scenario: Annotated[
        str | None, Param("Do this file's commands on the site, such as a login.", metavar="FILE", path_in=str)
    ] = None,
    step: Annotated[
        list[str] | None,
        Param("A line of a scenario, done before the file's. Repeatable.", metavar="LINE", secret=True),
    ] = None,
    engine: Annotated[
        Literal["chromium", "firefox"] | None, Param("The browser to record in. Default: chromium.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, Param("Reach only the URL's host and this one. Repeatable.", metavar="HOST")
    ] = None,
    build: options.OwnBuild = False,
    hide: Hide = None,
    keep: Keep = None,
) -> Reply:
    """Visit a real site with the extension installed, and write a recording with no credentials."""
    import asyncio

    from orchestrator.commands.scenario_file import given_scenarios, read_scenario
    from orchestrator.harness.process import Surroundings
    from orchestrator.sites.saving import save
    from orchestrator.sites.visiting import record_site

    url = _web_address(url)
    out = out or f"{urlsplit(url).hostname}.har"
    file, hidden = _file_to_write(context, out), _checked(hide)
    hosts = NetworkOptions(allow_host=(url, *(allow_host or ())), online=not allow_host)
    surroundings = Surroundings(context.workspace, context.env, hosts.without_suite(context.workspace), headed)
    # The suite's scenarios are never played on the real site.
    scenarios = (*given_scenarios(context, step), *([read_scenario(context, scenario)] if scenario else []))
    settings, extension = context.settings(engine=engine), options.locate(context, path)
    async with after_own_builds(context, build, [extension], settings.families[:1]) as context:
        recorded = await record_site(
            url, extension, scenarios, replace(settings, built=context.built), surroundings, context
        )
    return await asyncio.to_thread(save, recorded, file, out, hidden=hidden, kept=keep or ())


@command(SITES, Traits(replaces_files=True))
async def site_import(
    context: CommandContext,
    export: Annotated[str, Param("A HAR file, or Playwright's zip.", positional=True, metavar="FILE", path_in=str)],
    out: Annotated[str, Param("The file to write.", metavar="FILE", path_in=str)],
    hide: Hide = None,
    keep: Keep = None,
) -> Reply:
    """Copy a browser's own export as a recording with no credentials."""
    import asyncio

    from orchestrator.harness.network.rules import existing_file
    from orchestrator.sites.saving import read_export, save

    file, hidden = _file_to_write(context, out), _checked(hide)
    source = existing_file(context.workspace, export, "site import")
    reply = await asyncio.to_thread(lambda: save(read_export(source), file, out, hidden=hidden, kept=keep or ()))
    is_kept = source != file.resolve() and reply.data["replaced"]
    return replace(reply, notices=(f"{export} still holds its credentials: do not commit it.",) if is_kept else ())


def _web_address(written: str) -> str:
    try:
        parts = urlsplit(written.strip())
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
    except ValueError:
        is_web = False
    if not is_web:
        raise UsageError(
            "bad-arguments", "Give the page's whole address, such as https://shop.test/item/7, with no login."
        )
    return parts._replace(netloc=parts.netloc.lower(), path=parts.path or "/").geturl()


def _file_to_write(context: CommandContext, written: str) -> Path:
    """Packages leave out a `.har` file, and no slip overwrites a file of another kind."""
    path = context.workspace / written
    if path.suffix.lower() != ".har" or path.is_dir():
        raise UsageError("bad-arguments", f"--out takes a file whose name ends in .har, not {written}.")
    if blocking := next((one for one in path.parents if one.exists() and not one.is_dir()), None):
        raise UsageError("bad-arguments", f"--out names a file inside {blocking.name}, which is not a folder.")
    return path


def _checked(hidden: list[str] | None) -> list[str]:
    if any(len(text.strip()) < _SHORTEST_HIDDEN for text in hidden or ()):
        raise UsageError(
            "bad-arguments", f"--hide takes at least {_SHORTEST_HIDDEN} characters: fewer are in every script."
        )
    return hidden or []
