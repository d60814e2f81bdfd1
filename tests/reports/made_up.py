"""Results that no browser gave, for tests of the reports."""

from lxml import html

from orchestrator.browsers import CHROMIUM, FIREFOX
from orchestrator.harness.problems import Problems
from orchestrator.notes import RUNGS
from orchestrator.reports.html.page import report_page
from orchestrator.verify.result import ExtensionResult, Run
from orchestrator.web.cards import Card


def made_run(browser, errors=(), warnings=(), **more):
    fields = {"install": "applied", "finished": RUNGS, "background": "none", **more}
    return Run(browser, errors=tuple(errors), warnings=tuple(warnings), **fields)


def made_result(chromium=(), firefox=(), warnings=((), ()), **more):
    runs = made_run(CHROMIUM, chromium, warnings[0], **more), made_run(FIREFOX, firefox, warnings[1], **more)
    return ExtensionResult(".", runs)


def page_of(*results):
    return html.fromstring(report_page(results).decode())


def cards_of(result):
    return [Card(run, Problems()) for run in result.runs]
