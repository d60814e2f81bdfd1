"""What a short review adds to a shared page: the hosts that the extension contacts, and what it sends there."""

from dataclasses import replace

from manifest_adapters.wording import listing
from orchestrator.harness.network.rules import Network
from orchestrator.reports.html.about import About
from orchestrator.review.result import Host
from orchestrator.review.run import ReviewOrder, offline, review_of
from orchestrator.verify.explore.run import can_be_explored
from orchestrator.verify.result import ExtensionResult
from orchestrator.verify.scenario import Scenario
from orchestrator.workspace.context import Context
from orchestrator.workspace.settings import Settings

_LONGEST_BUDGET = 8


async def with_trial(
    about: About,
    result: ExtensionResult,
    context: Context,
    settings: Settings,
    network: Network,
    scenarios: tuple[Scenario, ...],
) -> About:
    """In the first browser where it ran."""
    family = next((run.browser.family for run in result.runs if can_be_explored(run)), None)
    if family is None:
        return about
    context.progress("Using it briefly, to see what it sends.")
    short = replace(settings, engine=family, budget=min(settings.budget, _LONGEST_BUDGET))
    order = ReviewOrder((".", context.workspace), short, offline(network), scenarios, lints=False)
    review = await review_of(context, order)
    hosts = sorted((host for host in review.hosts if _is_surely_contacted(host)), key=lambda host: not host.sent)
    return replace(
        about,
        sends=tuple(map(_sentence, hosts)) if hosts or not review.gaps else None,
        never_uses=tuple(one.first.grant.name for one in review.permissions if one.use.status == "unused"),
    )


def _is_surely_contacted(host: Host) -> bool:
    return any(contact.is_certain for contact in host.contacts)


def _sentence(host: Host) -> str:
    what = f"It sends {listing(one.data.value for one in host.sent)} to" if host.sent else "It contacts"
    return f"{what} {host.name}{', with no encryption' * host.is_plain_http}."
