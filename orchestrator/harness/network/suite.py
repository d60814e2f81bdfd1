"""The pages, routes and recordings that orchestrator.toml names."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from orchestrator.harness.network.rules import (
    PAGE_ADDRESS,
    Route,
    SavedPage,
    SuiteAnswers,
    matches_pattern,
    page_pattern,
    route_fault,
    url_pattern,
)
from orchestrator.workspace.suite import RouteEntry, bad_setting, page_label, read_suite, route_label
from orchestrator.workspace.suite_files import matching_files, suite_file


def suite_answers(workspace: Path) -> SuiteAnswers:
    suite = read_suite(workspace)
    return SuiteAnswers(
        tuple(matching_files(workspace, suite.har, "har").values()),
        tuple(_page(workspace, url, file) for url, file in suite.pages.items()),
        tuple(_routes(workspace, suite.routes)),
    )


def _page(workspace: Path, url: str, file: str) -> SavedPage:
    if not (pattern := page_pattern(url)):
        raise bad_setting(page_label(url), f"must be {PAGE_ADDRESS}.")
    return SavedPage(pattern, suite_file(workspace, file, page_label(url)))


def _routes(workspace: Path, entries: Sequence[RouteEntry]) -> Iterator[Route]:
    earlier: list[Route] = []
    for number, entry in enumerate(entries, 1):
        route = _route(workspace, entry, route_label(number))
        for other_number, other in enumerate(earlier, 1):
            # A route for every method answers no preflight, so one for OPTIONS may follow it.
            has_its_method = other.method == route.method or (other.method is None and route.method != "OPTIONS")
            if has_its_method and matches_pattern(other.pattern, route.pattern):
                fault = f"would never answer: the first match wins, and number {other_number} matches all that it does."
                raise bad_setting(route_label(number), f"{fault} Put it before that one.")
        earlier.append(route)
        yield route


def _route(workspace: Path, entry: RouteEntry, where: str) -> Route:
    fault = route_fault(
        entry.url,
        has_two_bodies=entry.file is not None and entry.body is not None,
        status=entry.status,
        delay=entry.delay,
        headers=map("=".join, entry.headers.items()),
    )
    if fault:
        raise bad_setting(where, f"is wrong. {fault}")
    return Route(
        url_pattern(entry.url.strip()),
        suite_file(workspace, entry.file, where) if entry.file else None,
        (entry.method or "").strip().upper() or None,
        entry.status,
        tuple((name, value.strip()) for name, value in entry.headers.items()),
        entry.body or "",
        entry.delay,
        entry.abort,
        entry.cors,
    )
