"""One browser's preview on the page: its verdict, and a picture of what it shows."""

from contextlib import suppress
from dataclasses import dataclass, replace

from engines.errors import BrowserDied, EngineError
from manifest_adapters.surfaces import declared_surfaces
from orchestrator.errors import BuildError, Refusal, as_refusal
from orchestrator.harness.harness import Harness
from orchestrator.notes import distinct, note_json
from orchestrator.verify.result import Run
from orchestrator.web.documents import data_url
from orchestrator.workspace.settings import Settings

HOST_PAGE = "content"


@dataclass(frozen=True)
class Card:
    """`caption` says why there is no picture."""

    run: Run
    picture: str | None = None
    caption: str | None = None

    def as_json(self) -> dict[str, object]:
        run, stop = self.run, self.run.stopped_by
        return {
            "engine": run.browser.id,
            "title": run.browser.title,
            "version": run.info and run.info.version,
            "build": run.build,
            "verdict": run.verdict,
            "refusal": run.refusal,
            "stopped": stop.sentence if stop and not isinstance(stop, BuildError) else None,
            "errors": [note_json(note) for note in run.errors],
            "warnings": [note_json(note) for note in run.warnings],
            "ignored": run.ignored,
            "adaptations": [change.message for change in run.adaptations],
            "picture": self.picture,
            "caption": self.caption or _why_nothing_runs(run),
        }


def _why_nothing_runs(run: Run) -> str | None:
    if isinstance(run.stopped_by, BuildError):
        return "The extension does not build."
    return f"{run.browser.title} refused this build." if run.refusal else None


async def show_surface(harness: Harness | None, surface: str | None) -> None:
    """If it does not open, the verdict says why."""
    if harness and harness.running and harness.engine.alive:
        with suppress(EngineError):
            async with harness.guarded():
                if surface not in declared_surfaces(harness.running.manifest):
                    await harness.close_surface()
                elif surface and not (harness.surface and harness.surface.name == surface):
                    await harness.open(surface)


async def look_at(harness: Harness | None, card: Card, settings: Settings, surface: str, photograph: bool) -> Card:
    """The card, with whatever has gone wrong since its verdict."""
    if harness is None or harness.running is None or card.run.install != "applied" or card.run.stopped_by:
        return card
    run, picture, caption = card.run, card.picture, card.caption
    try:
        async with harness.guarded():
            if not harness.engine.alive:
                raise BrowserDied(f"{harness.browser.title} has exited.")
            problems = await harness.problems(settings)
            if photograph:
                picture, caption = await _picture(harness, surface), None
    except BrowserDied as error:
        return Card(replace(run, finished=("build",), stopped_by=as_refusal(error)))
    except (EngineError, Refusal) as error:
        picture, caption, problems = None, str(error), harness.known_problems(settings)
    errors, warnings = distinct((*run.errors, *problems.errors)), distinct((*run.warnings, *problems.warnings))
    return Card(replace(run, errors=errors, warnings=warnings), picture, caption)


async def _picture(harness: Harness, surface: str) -> str:
    shown = harness.shown(host=surface == HOST_PAGE)
    if (shown.name or HOST_PAGE) != surface:
        raise Refusal("surface-not-open", f"The {surface} is not open in {harness.browser.title}.")
    return data_url("image/png", await shown.page.screenshot(None, False))
