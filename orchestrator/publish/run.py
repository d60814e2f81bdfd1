"""The order of things: what is cheap to refuse, the review, the verdict, the question, and only then a request."""

import asyncio
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.errors import CannotJudge, Refusal
from orchestrator.harness.network.rules import Network
from orchestrator.harness.process import Surroundings
from orchestrator.publish import report
from orchestrator.publish.account import credential_keys, without_credentials
from orchestrator.publish.answers import GO_ON
from orchestrator.publish.checks import check_for_store
from orchestrator.publish.journal import open_journal, read_attempts
from orchestrator.publish.store import Outcome, Shipment, Store
from orchestrator.publish.wire import WaitLimits, open_wire
from orchestrator.release.builds import builder_for
from orchestrator.reply import Reply
from orchestrator.reports.verdict_json import verdicts_json
from orchestrator.reports.verdict_text import extension_text
from orchestrator.review.report.data import review_json
from orchestrator.review.result import Review
from orchestrator.review.run import ReviewOrder, offline, review_of
from orchestrator.verify.batch import verify_all
from orchestrator.verify.scenario import Scenario
from orchestrator.workspace.context import Context
from orchestrator.workspace.settings import Settings


@dataclass(frozen=True)
class Order:
    """What the user asked for. `path` is as they wrote it, and where it is."""

    store: str
    path: tuple[str, Path]
    settings: Settings
    network: Network
    scenarios: tuple[Scenario, ...]
    patience: WaitLimits
    dry_run: bool
    agreed: bool
    upload_again: bool
    cancel_review: bool = False
    reviews: bool = True
    rebuilds: bool = False
    """The review builds the source zip too."""


async def publish_to(store: Store, context: Context, order: Order) -> Reply:
    if not order.dry_run:
        if store.lacking:
            raise Refusal(store.lacking[0].code, " ".join(refusal.sentence for refusal in store.lacking))
        if not (order.agreed or context.confirm):
            raise Refusal("needs-confirmation", "There is nobody to ask: add --yes to send, or --dry-run to look.")
    read_attempts(context.workspace)  # Refuses a record that we cannot read.
    shipment = await asyncio.to_thread(prepare, store, context, order.path[1], order.settings.adapt)
    cautions = await asyncio.to_thread(_checked, store, context, order, shipment)
    settings = replace(order.settings, engine=store.browser.family)
    review = await _review(context, order, settings) if order.reviews else None
    if review and report.reasons_to_stop(review):
        return report.not_reviewed(review)
    cautions += report.review_cautions(review) if review else ()
    shipment = replace(shipment, notices=(*shipment.notices, *cautions), cancels_review=order.cancel_review)

    context.progress(f"Verifying {shipment.package.name}.")
    surroundings = Surroundings(context.workspace, without_credentials(context.env), order.network)
    [result] = await verify_all([order.path], settings, surroundings, context.progress, scenarios=order.scenarios)
    if result.verdict != "PASS":
        return report.not_verified(store, result)
    if result.runs[0].package != shipment.package.files.digest:
        raise CannotJudge("not-verified", "The files changed during the run, so nothing was sent: run it again.")

    plan = f"{extension_text(result)}\n\n{report.plan_text(store, shipment)}"
    data = {
        "store": order.store,
        "dry_run": order.dry_run,
        **report.plan_json(store, shipment),
        **verdicts_json([result]),
        "review": review and review_json(review),
    }
    if order.dry_run:
        lacking = [f"Before a real run: {refusal.sentence}" for refusal in store.lacking]
        notices = (*shipment.notices, *lacking)
        return Reply(f"{plan}\nDry run: nothing was sent.", {**data, "warnings": [*notices]}, notices=notices)
    context.progress("\n".join([plan, *shipment.notices]))
    if not (order.agreed or (context.confirm and await context.confirm(report.question(store, shipment)))):
        raise Refusal("not-confirmed", "Nothing was sent.")

    outcome = await send(store, shipment, context, order.patience, order.upload_again)
    facts = {"state": outcome.state, "link": outcome.link, "uploaded": outcome.uploaded, "signed": outcome.signed}
    return Reply(report.outcome_text(store, shipment, outcome), {**data, **facts, "warnings": [*outcome.warnings]})


def prepare(store: Store, context: Context, path: Path, adapt: bool | None) -> Shipment:
    with closing(builder_for(path, replace(context, env=without_credentials(context.env)))) as builder:
        return store.prepare(builder.build(store.browser.family, adapt))


async def _review(context: Context, order: Order, settings: Settings) -> Review:
    """`_checked` has run the linters."""
    context.progress("Rehearsing the store's review.")
    asked = ReviewOrder(order.path, settings, offline(order.network), order.scenarios, order.rebuilds, lints=False)
    return await review_of(replace(context, env=without_credentials(context.env)), asked)


def _checked(store: Store, context: Context, order: Order, shipment: Shipment) -> tuple[str, ...]:
    context = replace(context, env=without_credentials(context.env))
    with closing(builder_for(order.path[1], context)) as builder:
        build = builder.build(store.browser.family, order.settings.adapt)
        return check_for_store(build, order.path[1], context, is_listed=shipment.channel != "unlisted")


async def send(store: Store, shipment: Shipment, context: Context, patience: WaitLimits, upload_again: bool) -> Outcome:
    secrets = credential_keys(context.env)
    with open_journal(context.workspace, f"{store.address} {shipment.id}") as journal:
        if upload_again:
            journal.note(None)
        async with open_wire(secrets, patience, context.progress) as wire:
            try:
                outcome = await store.send(shipment, wire, journal)
            except asyncio.CancelledError:
                context.progress(f"Stopped. {GO_ON}")
                raise
    state, sentence, link, *warnings = map(
        secrets.hide, (outcome.state, outcome.sentence, outcome.link, *outcome.warnings)
    )
    return replace(outcome, state=state, sentence=sentence, link=link, warnings=(*warnings,))
