"""Commands that judge an extension once and leave nothing running."""

import inspect
import os
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from orchestrator.commands import options
from orchestrator.commands.machine import mention_unused_versions, with_firefox_version
from orchestrator.commands.registry import Context, Param, Reply, command
from orchestrator.errors import UsageError
from orchestrator.preview.network import read_network
from orchestrator.workspace.settings import SETTINGS_FILE

GROUP = "Verdicts"

WHAT_A_PATH_IS = "A folder, .zip, .xpi or .crx. Default: the workspace."


@command(GROUP)
async def verify(
    context: Context,
    paths: Annotated[list[str] | None, Param(WHAT_A_PATH_IS, positional=True, metavar="[PATH]...", path_in=str)] = None,
    engine: options.Engine = None,
    adapt: options.Adapt = None,
    open: options.Open = None,
    strict: options.Strict = None,
    settle: options.Settle = None,
    suspend: options.Suspend = None,
    scenario: options.Scenario = None,
    page: options.Page = None,
    route: options.Route = None,
    allow_host: options.AllowHost = None,
    online: options.Online = False,
    headed: options.Headed = False,
    firefox_version: options.FirefoxVersion = None,
    junit: Annotated[str | None, Param("Also write the verdicts as JUnit XML.", metavar="FILE", path_in=str)] = None,
    html: Annotated[str | None, Param("Also write a page with screenshots.", metavar="FILE", path_in=str)] = None,
    shard: Annotated[str | None, Param("Judge only part I of N of the paths, such as 2/4.", metavar="I/N")] = None,
) -> Reply:
    """Say whether each extension runs in Chromium and in Firefox, and why not."""
    from orchestrator.build.source import root_of
    from orchestrator.reports.outputs import Outputs
    from orchestrator.reports.progress import batch_progress
    from orchestrator.reports.verdicts import shard_reply, verdicts_reply
    from orchestrator.scenarios.script import read_scenario
    from orchestrator.verify.batch import verify_all
    from orchestrator.verify.lane import Surroundings
    from orchestrator.verify.shards import Shard

    context = with_firefox_version(context, firefox_version)
    part = None if shard is None else Shard.parse(shard)
    settings = context.settings(engine=engine, adapt=adapt, open=open, strict=strict, settle=settle, suspend=suspend)
    network = read_network(context.workspace, page, route, allow_host, online)
    steps = None if scenario is None else read_scenario(context, scenario)
    given = [(path, locate(context, path)) for path in paths or ["."]]
    located = part.pick(given, context.workspace) if part else given
    for written, path in located:
        if path != context.workspace and (path / SETTINGS_FILE).is_file():
            context.progress(f"{written}/{SETTINGS_FILE} is not read: settings are the workspace's. Use -C {written}.")
    outputs = Outputs(context, junit, html, [*(root_of(path) for _, path in given), *network.files])
    if "firefox" in settings.engines:
        mention_unused_versions(context)
    surroundings = Surroundings(context.env, network, headed)
    with batch_progress(context, len(located)) as (say, on_result):
        results = await verify_all(
            located, settings, surroundings, say, scenario=steps, screenshots=html is not None, on_result=on_result
        )
    if part is None:
        return outputs.deliver(results, verdicts_reply(results), None)
    return outputs.deliver(results, shard_reply(results, part, len(given)), part.sentence(len(results), len(given)))


async def firefox(context: Context, **arguments: Any) -> Reply:
    """The same as `verify --engine firefox`."""
    return await verify(context, engine="firefox", **arguments)


_signature = inspect.signature(verify)
firefox.__signature__ = _signature.replace(  # type: ignore[attr-defined]
    parameters=[parameter for parameter in _signature.parameters.values() if parameter.name != "engine"]
)
command(GROUP)(firefox)


@command(GROUP)
async def adapt(
    context: Context,
    path: Annotated[str, Param(WHAT_A_PATH_IS, positional=True, metavar="[PATH]", path_in=str)] = ".",
) -> Reply:
    """Show the manifest that Firefox gets, and each change with its reason. Starts no browser."""
    from orchestrator.build.builder import Builder
    from orchestrator.reports.builds import adapted_reply

    with closing(
        Builder(locate(context, path), context.env, context.progress, context.settings().disable_rules)
    ) as builder:
        return adapted_reply(builder.build("firefox", True))


def locate(context: Context, written: str) -> Path:
    path = context.workspace / written
    if not os.path.lexists(path):
        raise UsageError("no-such-path", f"{written} does not exist: give an extension's folder or archive.")
    return path.resolve() if path.is_dir() else path
