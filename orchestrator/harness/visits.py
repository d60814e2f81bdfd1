"""The host pages that it takes to run every declared content script."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from engines.base import Engine
from manifest_adapters.code import Code
from manifest_adapters.content_scripts import ContentScript, content_scripts
from manifest_adapters.records import Manifest
from manifest_adapters.shapes import as_list
from orchestrator.build.kinds import SCRIPTS
from orchestrator.build.package import Build
from orchestrator.harness.network.rules import SavedPage
from orchestrator.harness.network.site import HOME
from orchestrator.harness.page_addresses import addresses_for

GivenPages = Sequence[str | SavedPage]


@dataclass(frozen=True)
class Visits:
    """`urls` ends with `main`, the page that the extension is most plainly for, over which its surfaces open."""

    urls: tuple[str, ...]
    unreachable: tuple[ContentScript, ...]
    scripts_run: frozenset[str]
    scripts: tuple[ContentScript, ...] = ()
    given: tuple[str, ...] = ()
    """Those of `urls` at which the user has given the real page."""

    @property
    def main(self) -> str:
        return self.urls[-1]


async def visits_in(engine: Engine, manifest: Manifest, chosen: str | None = None, pages: GivenPages = ()) -> Visits:
    """With the content scripts that the running extension has registered."""
    scripts = [*as_list(manifest.get("content_scripts")), *await engine.registered_scripts()]
    return plan_visits({"content_scripts": scripts}, chosen, pages)


def plan_visits(manifest: Manifest, chosen: str | None = None, pages: GivenPages = ()) -> Visits:
    """The last of `pages` that has a content script is preferred as the main page."""
    scripts = content_scripts(manifest)
    given = [url for page in pages for url in ([page] if isinstance(page, str) else addresses_for(page, scripts))]
    urls, unreachable = list(dict.fromkeys([chosen or HOME, *given])), []
    for script in scripts:
        if not any(script.runs_on(url) for url in urls):
            if url := script.example_url():
                urls.append(url)
            else:
                unreachable.append(script)
    with_script = (url for url in (*reversed(given), *urls) if any(script.runs_on(url) for script in scripts))
    main = chosen or next(with_script, given[-1] if given else HOME)
    scripts_run = frozenset(file for script in scripts if script not in unreachable for file in script.js)
    in_order = (*(url for url in urls if url != main), main)
    return Visits(in_order, tuple(unreachable), scripts_run, tuple(scripts), tuple(given))


def has_content_script_for(manifest: Manifest, url: str) -> bool:
    return any(script.runs_on(url) for script in content_scripts(manifest))


def is_meant_for(build: Build, url: str) -> bool:
    """It has a content script for that address, or names the site in its manifest, rules or code."""
    host = (urlsplit(url).hostname or "").removeprefix("www.")
    is_named = Code(build.files, tuple(name for name in build.files if name.endswith((".json", *SCRIPTS)))).mentioning(
        host
    )
    return has_content_script_for(build.manifest, url) or ("." in host and bool(is_named))
