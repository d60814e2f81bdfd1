"""Commands that judge an extension once and leave nothing running."""

import inspect
import itertools
import os
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from orchestrator.commands import options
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
) -> Reply:
    """Say whether each extension runs in Chromium and in Firefox, and why not."""
    from orchestrator.reports.verdicts import verdicts_reply
    from orchestrator.scenarios.script import read_scenario
    from orchestrator.verify.batch import verify_all
    from orchestrator.verify.lane import Surroundings
    from orchestrator.verify.result import ExtensionResult

    settings = context.settings(engine=engine, adapt=adapt, open=open, strict=strict, settle=settle, suspend=suspend)
    network = read_network(context.workspace, page, route, allow_host, online)
    steps = read_scenario(context, scenario) if scenario else None
    located = [(path, locate(context, path)) for path in paths or ["."]]
    for written, path in located:
        if path != context.workspace and (path / SETTINGS_FILE).is_file():
            context.progress(f"{written}/{SETTINGS_FILE} is not read: settings are the workspace's. Use -C {written}.")
    judged = itertools.count(1)

    def tell(result: "ExtensionResult") -> None:
        if len(located) > 1:
            context.progress(f"[{next(judged)}/{len(located)}] {result.verdict} {result.path}")

    surroundings = Surroundings(context.env, network, headed)
    return verdicts_reply(
        await verify_all(located, settings, surroundings, context.progress, scenario=steps, on_result=tell)
    )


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

    with closing(Builder(locate(context, path), context.env, context.progress)) as builder:
        return adapted_reply(builder.build("firefox", True))


def locate(context: Context, written: str) -> Path:
    path = context.workspace / written
    if not os.path.lexists(path):
        raise UsageError("no-such-path", f"{written} does not exist: give an extension's folder or archive.")
    return path.resolve() if path.is_dir() else path
