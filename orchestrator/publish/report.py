"""What `publish` says."""

from dataclasses import replace
from typing import Any

from orchestrator.errors import CannotJudge, Refusal
from orchestrator.lint.report import finding_row
from orchestrator.publish.store import Outcome, Shipment, Store
from orchestrator.release.zips import Zip
from orchestrator.reply import Reply
from orchestrator.reports.verdicts import verdicts_reply
from orchestrator.review.findings import Finding
from orchestrator.review.report.data import review_json
from orchestrator.review.report.text import findings_text
from orchestrator.review.result import Review
from orchestrator.text import hanging, one_line
from orchestrator.verify.result import ExtensionResult


def plan_text(store: Store, shipment: Shipment) -> str:
    zips = {"package": shipment.package, "source": shipment.source}
    return "\n".join(
        [
            f"{_subject(shipment)} for {store.title}, at {store.address}",
            f"  id       {one_line(shipment.id) or 'not set'}",
            *(f"  {label:8} {archive.summary}" for label, archive in zips.items() if archive),
            *(f"  {number}. {one_line(step)}." for number, step in enumerate(shipment.steps, 1)),
        ]
    )


def plan_json(store: Store, shipment: Shipment) -> dict[str, Any]:
    return {
        "address": store.address,
        "id": shipment.id or None,
        "version": shipment.version,
        "channel": shipment.channel,
        "package": _zip_json(shipment.package),
        "source": shipment.source and _zip_json(shipment.source),
    }


def question(store: Store, shipment: Shipment) -> str:
    return f"Send {_subject(shipment)} to {store.title}{f' ({shipment.channel})' if shipment.channel else ''}?"


def outcome_text(store: Store, shipment: Shipment, outcome: Outcome) -> str:
    lines = [
        *(hanging("warning: ", warning) for warning in outcome.warnings),
        *([] if outcome.uploaded else [f"The package was not uploaded again: {store.title} had it already."]),
        f"{_subject(shipment)} {one_line(outcome.sentence)}{f': {outcome.signed}' if outcome.signed else '.'}",
        one_line(outcome.link),
    ]
    return "\n".join(lines)


def reasons_to_stop(review: Review) -> list[Finding]:
    """A refused install is left to the verdict, which says more of it."""
    return [one for one in review.findings if one.level == "error" and one.rule != "install-refused"]


def not_reviewed(review: Review) -> Reply:
    advice = "mend what is listed, or add --no-review to go on."
    refused = Reply.refusing(
        Refusal("review-failed", f"The store is likely to reject it, so nothing was sent: {advice}")
    )
    return replace(
        refused, text=findings_text(reasons_to_stop(review)), data={**refused.data, "review": review_json(review)}
    )


def review_cautions(review: Review) -> tuple[str, ...]:
    warnings = (finding_row(one) for one in review.findings if one.level == "warning")
    return (*warnings, *(f"Not reviewed: {gap}" for gap in review.gaps))


def not_verified(store: Store, result: ExtensionResult) -> Reply:
    engine = store.browser.title
    if result.verdict == "FAIL":
        refusal = Refusal("not-verified", f"The build fails in {engine}, so nothing was sent: mend what is listed.")
    else:
        refusal = CannotJudge(
            "not-verified",
            f"The build could not be judged in {engine}, so nothing was sent: do what the report advises. "
            "publish takes --route, --page, --allow-host and --online too.",
        )
    verdicts, refused = verdicts_reply([result]), Reply.refusing(refusal)
    data = {**verdicts.data, **refused.data}
    return replace(refused, text=verdicts.text, data=data, notices=(*verdicts.notices, *refused.notices))


def _subject(shipment: Shipment) -> str:
    return one_line(f"{shipment.name} {shipment.version}")


def _zip_json(archive: Zip) -> dict[str, Any]:
    return {"name": archive.name, **archive.facts}
