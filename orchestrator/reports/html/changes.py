"""A comparison as a page, with the old's and the new's picture after each list of steps."""

from orchestrator.browsers import Browser
from orchestrator.reports import changes
from orchestrator.reports.html.page import rendered
from orchestrator.reports.html.values import against
from orchestrator.verify.changes.change import Comparison


def comparison_page(comparison: Comparison) -> bytes:
    return rendered(
        "changes.html",
        comparison=comparison,
        verdict=changes.verdict_of(comparison),
        changes=changes,
        against=against,
        pictures_of=_pictures_of,
    )


def _pictures_of(group: changes.Group) -> dict[Browser, tuple[bytes | None, bytes | None]]:
    """From each browser that has taken those very steps."""
    each = (pair for one in reversed(group.listed) for pair in one.by_browser.items())
    return {browser: shown.pictures for browser, shown in each if shown.steps == group.steps and any(shown.pictures)}
