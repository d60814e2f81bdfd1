"""What a store would refuse, found before any request: by our lint, and for Firefox by Mozilla's own validator."""

from pathlib import Path

from orchestrator.build.package import Build
from orchestrator.errors import Refusal
from orchestrator.lint.report import finding_row
from orchestrator.lint.validator import validators_findings
from orchestrator.review.linting import lint_for_stores
from orchestrator.text import indent
from orchestrator.workspace.context import Context

_ROWS_SHOWN = 10


def check_for_store(build: Build, path: Path, context: Context, *, is_listed: bool) -> tuple[str, ...]:
    """Return the warnings about the store. Raises a refusal for any error."""
    findings = lint_for_stores(path, [build])
    if build.family == "firefox":
        findings += validators_findings(build, context, self_hosted=not is_listed)
    if errors := [one for one in findings if one.level == "error"]:
        rows = [indent(finding_row(one)) for one in errors[:_ROWS_SHOWN]]
        lead = "The store would refuse the package, so nothing was sent:"
        raise Refusal("validation-failed", "\n".join([lead, *rows, "`lint --stores` lists all that was found."]))
    warnings = [
        one for one in findings if one.level == "warning" and (one.rule.startswith("store-") or one.rule.isupper())
    ]
    return tuple(finding_row(one) for one in warnings if one.rule != "store-key")[:_ROWS_SHOWN]
