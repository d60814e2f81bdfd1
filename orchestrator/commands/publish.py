"""The command that uploads to a store."""

import math
from dataclasses import replace
from typing import Annotated, Literal

from orchestrator.commands import options
from orchestrator.commands.groups import WORKSPACE
from orchestrator.commands.options import locate
from orchestrator.commands.own_build import after_own_builds
from orchestrator.commands.registry import CommandContext, Traits, command
from orchestrator.errors import UsageError
from orchestrator.harness.network.rules import NO_NETWORK_OPTIONS, NetworkOptions
from orchestrator.parameters import Param
from orchestrator.reply import Reply


@command(WORKSPACE, Traits(needs_confirmation=True))
async def publish(
    context: CommandContext,
    store: Annotated[
        Literal["firefox", "chrome", "edge"], Param("addons.mozilla.org, the Chrome Web Store, or Edge Add-ons.")
    ],
    path: options.Extension = ".",
    dry_run: Annotated[bool, Param("Check it, and say what would be sent. Makes no request to the store.")] = False,
    yes: Annotated[bool, Param("Send without asking.", user_only=True)] = False,
    channel: Annotated[
        Literal["listed", "unlisted"] | None,
        Param("Firefox only: list it on the site (the default), or get a signed file to hand out yourself."),
    ] = None,
    metadata: Annotated[
        str | None,
        Param("Firefox only: the listing as JSON, such as its licence and categories.", metavar="FILE", path_in=str),
    ] = None,
    wait: Annotated[
        float, Param("The longest wait for the store to validate or to sign. Default: 900.", metavar="SECONDS")
    ] = 900,
    upload_again: Annotated[bool, Param("Forget an earlier run's upload, and send the package anew.")] = False,
    cancel_review: Annotated[bool, Param("Chrome only: first cancel the review of another version.")] = False,
    notes: Annotated[str | None, Param("Edge only: notes for Microsoft's reviewers.", metavar="TEXT")] = None,
    no_review: Annotated[bool, Param("Go on without rehearsing the store's review.")] = False,
    build: options.OwnBuild = False,
    adapt: options.Adapt = None,
    strict: options.Strict = None,
    settle: options.Settle = None,
    suspend: options.Suspend = None,
    scenario: options.Scenario = None,
    network: NetworkOptions = NO_NETWORK_OPTIONS,
) -> Reply:
    """Review and verify the build, upload it to your own store account, and print its link."""
    from orchestrator.commands.scenario_file import read_scenarios
    from orchestrator.publish.amo import Amo
    from orchestrator.publish.amo_listing import read_metadata
    from orchestrator.publish.chrome import ChromeWebStore
    from orchestrator.publish.edge import EdgeAddons
    from orchestrator.publish.run import Order, publish_to
    from orchestrator.publish.store import Store
    from orchestrator.publish.wire import WaitLimits

    if not 0 <= wait < math.inf:
        raise UsageError("bad-setting", f"--wait must be a number of seconds, 0 or more, not {wait}.")
    if store != "firefox" and (channel or metadata):
        raise UsageError("usage", "--channel and --metadata are for --store firefox: use this store's dashboard.")
    if store != "chrome" and cancel_review:
        raise UsageError("usage", "--cancel-review is for --store chrome.")
    if store != "edge" and notes:
        raise UsageError("usage", "--notes is for --store edge.")
    order = Order(
        store=store,
        path=(path, locate(context, path)),
        settings=context.settings(adapt=adapt, strict=strict, settle=settle, suspend=suspend),
        network=network.read(context.workspace),
        scenarios=read_scenarios(context, scenario),
        patience=WaitLimits(wait),
        dry_run=dry_run,
        agreed=yes,
        upload_again=upload_again,
        cancel_review=cancel_review,
        reviews=not no_review,
        rebuilds=build,
    )
    chosen: Store
    if store == "chrome":
        chosen = ChromeWebStore(context.env)
    elif store == "edge":
        chosen = EdgeAddons(context.env, notes or "")
    else:
        chosen = Amo(context.workspace, context.env, channel or "listed", read_metadata(context.workspace, metadata))
    async with after_own_builds(context, build, [order.path[1]], (chosen.browser.family,)) as built:
        return await publish_to(chosen, built, replace(order, settings=replace(order.settings, built=built.built)))
