"""Proves that we see each kind of error in a browser, the first time that its version is used.

Errors reach us through the browsers' internals. Were one of those renamed, errors would vanish and all would pass.
"""

import asyncio
import hashlib
from contextlib import closing, suppress
from functools import cache
from importlib.resources import files
from pathlib import Path

from engines.discover import cache_dir
from engines.errors import NotResponding, SurfaceNotOpen, UnsupportedBrowser
from orchestrator.build.builder import Builder
from orchestrator.fixtures import FIXTURES
from orchestrator.harness.hangs import stalled
from orchestrator.harness.harness import Harness
from orchestrator.harness.network.site import HOME, Site
from orchestrator.harness.process import BrowserProcess, Surroundings
from orchestrator.workspace.settings import Settings

EXTENSION = FIXTURES / "self-check"
# What the message of each of its faults holds.
FAULTS = {
    "an error in the background": "background-timer",
    "an unhandled rejection": "background-rejection",
    "an error in an async listener": "async-listener",
    "an unchecked lastError": "987654321",
    "a console.error": "console-error",
    "an error in a content script": "content-script",
    "an error in an injected script": "injected-script",
    "an error in a page": "popup-script",
    "a script that does not load": "absent-script",
    "a CSP block": "script-src",
}
_SETTLE_SECONDS = 10


async def start_checked(process: BrowserProcess, surroundings: Surroundings) -> None:
    """Start the browser on a new profile. Raises `UnsupportedBrowser` for one that we cannot judge in."""
    await process.start(surroundings)
    record = _record_for(process)
    if record.exists():
        return
    site, process.proxy.site = process.proxy.site, Site()
    try:
        missed = await _missed_faults(Harness(process, surroundings.workspace))
    except NotResponding as error:
        raise stalled(error) from error
    finally:
        process.proxy.site = site
        await process.stop()
    if missed:
        version = process.info.version if process.info else ""
        raise UnsupportedBrowser(
            f"In {process.browser.title} {version} we do not see {', '.join(missed)}, so a PASS would prove nothing. "
            "Use another version of the browser, or a newer orchestrator."
        )
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        record.touch()
    await process.start(surroundings)


async def _missed_faults(harness: Harness) -> list[str]:
    with closing(Builder(EXTENSION, {})) as builder:
        await harness.load(await asyncio.to_thread(builder.build, harness.browser.family, False))
    if harness.running is None:
        return [f"an extension run ({harness.install.refusal})"]
    settler = harness.settler(_SETTLE_SECONDS)
    with suppress(SurfaceNotOpen):
        await harness.background()
        await settler.settle()
        await harness.visit(HOME, settler)
        await harness.open("popup", settler)
    messages = " ".join(error.message for error in harness.known_problems(Settings(strict=True)).errors)
    missed = [kind for kind, sign in FAULTS.items() if sign not in messages]
    return missed if harness.engine.journal.calls else [*missed, "the extension's calls"]


def _record_for(process: BrowserProcess) -> Path:
    facts = f"{process.browser.family} {process.info} {_digest_of_our_scripts()}"
    return cache_dir() / "checked-browsers" / hashlib.sha256(facts.encode()).hexdigest()[:16]


@cache
def _digest_of_our_scripts() -> str:
    scripts = sorted(Path(str(files("engines"))).rglob("*.js"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in scripts)).hexdigest()
