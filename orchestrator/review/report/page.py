"""A review as a page, which has no script and loads nothing."""

from pathlib import Path

from orchestrator.reports.html.page import templates_in
from orchestrator.review.report import words
from orchestrator.review.result import Review
from orchestrator.text import printable


def review_page(review: Review) -> bytes:
    page = templates_in(Path(__file__).parent).get_template("page.html").render(review=review, words=words)
    return printable(page).encode()
