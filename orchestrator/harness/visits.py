"""The host pages that it takes to run every declared content script."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from engines.base import Engine
from manifest_adapters.code import Code
from manifest_adapters.content_scripts import ContentScript, content_scripts
from manifest_adapters.records import Manifest
from manifest_adapters.shapes import as_list
from orchestrator.build.kinds import SCRIPTS
from orchestrator.build.package import Build
from orchestrator.harness.network.site import HOME


@dataclass(frozen=True)
class Visits:
    """`urls` ends with `main`, the page that the extension is most plainly for, over which its surfaces open."""

    urls: tuple[str, ...]
    unreachable: tuple[ContentScript, ...]
    scripts_run: frozenset[str]
    scripts: tuple[ContentScript, ...] = ()

    @property
    def main(self) -> str:
        return self.urls[-1]


async def visits_in(engine: Engine, manifest: Manifest, chosen: str | None = None) -> Visits:
    """With the content scripts that the running extension has registered."""
    scripts = [*as_list(manifest.get("content_scripts")), *await engine.registered_scripts()]
    return plan_visits({"content_scripts": scripts}, chosen)


def plan_visits(manifest: Manifest, chosen: str | None = None) -> Visits:
    scripts = content_scripts(manifest)
    urls, unreachable = [chosen or HOME], []
    for script in scripts:
        if not any(script.runs_on(url) for url in urls):
            if url := script.example_url():
                urls.append(url)
            else:
                unreachable.append(script)
    main = chosen or next((url for url in urls if any(script.runs_on(url) for script in scripts)), HOME)
    scripts_run = frozenset(file for script in scripts if script not in unreachable for file in script.js)
    return Visits((*(url for url in urls if url != main), main), tuple(unreachable), scripts_run, tuple(scripts))


def has_content_script_for(manifest: Manifest, url: str) -> bool:
    return any(script.runs_on(url) for script in content_scripts(manifest))


def is_meant_for(build: Build, url: str) -> bool:
    """It has a content script for that address, or names the site in its manifest, rules or code."""
    host = (urlsplit(url).hostname or "").removeprefix("www.")
    is_named = Code(build.files, tuple(name for name in build.files if name.endswith((".json", *SCRIPTS)))).mentioning(
        host
    )
    return has_content_script_for(build.manifest, url) or ("." in host and bool(is_named))
