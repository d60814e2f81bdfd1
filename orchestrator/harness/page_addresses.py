"""The addresses at which a verdict shows a saved page, of all those that its pattern matches."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from manifest_adapters.content_scripts import ContentScript
from orchestrator.harness.network.rules import SavedPage, matches_url
from orchestrator.harness.network.site import FIXTURE_HOST


def addresses_for(page: SavedPage, scripts: Sequence[ContentScript]) -> list[str]:
    """Enough to run each content script that can run on it, and at least one."""
    pattern = page.pattern if "://" in page.pattern else f"*://{page.pattern}"
    found: list[str] = []
    for script in scripts:
        if not any(map(script.runs_on, found)):
            fitting = (url for url in _candidates(script, pattern) if url and matches_url(page.pattern, url))
            if url := next(filter(script.runs_on, fitting), None):
                found.append(url)
    return found or [_filled(pattern)]


def _candidates(script: ContentScript, pattern: str) -> Iterator[str | None]:
    yield _filled(pattern)
    yield script.example_url()
    yield replace(script, include_globs=(pattern,)).example_url()


def _filled(pattern: str) -> str:
    """A part of the path becomes a number, which fits wherever a word does. Scripts often read an id there."""
    scheme, _, rest = pattern.partition("://")
    host, _, path = rest.partition("/")
    host = re.sub(r"^\*(?=\.)", "www", host.removesuffix(":*")).replace("*", "") or FIXTURE_HOST
    path = re.sub(r"(?<=[/=])\*+|^\*+(?=/)", "1", path).replace("*", "")
    return f"{'http' if scheme == 'http' else 'https'}://{host}/{path}"
