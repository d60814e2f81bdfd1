"""One browser's preview on the page: its verdict, and a picture of what it shows."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from engines.base import EngineName
from engines.errors import BrowserDied, EngineError
from manifest_adapters.surfaces import declared_surfaces
from orchestrator.commands.dispatch import as_refusal
from orchestrator.errors import BuildError, Refusal
from orchestrator.preview.live_lane import LiveLane
from orchestrator.reports.text import ENGINE_TITLES
from orchestrator.verify.judge import judge
from orchestrator.verify.result import EngineResult, Note
from orchestrator.web.documents import data_url
from orchestrator.workspace.settings import Settings

HOST_PAGE = "content"


@dataclass(frozen=True)
class Card:
    """`caption` says why there is no picture."""

    result: EngineResult
    picture: str | None = None
    caption: str | None = None

    @property
    def engine(self) -> EngineName:
        return self.result.engine

    def as_json(self) -> dict[str, object]:
        result, stop = self.result, self.result.stopped_by
        return {
            "engine": self.engine,
            "title": ENGINE_TITLES[self.engine],
            "version": result.browser and result.browser.version,
            "build": result.build,
            "verdict": result.verdict,
            "refusal": result.refusal,
            "stopped": stop.sentence if stop and not isinstance(stop, BuildError) else None,
            "errors": [asdict(note) for note in result.errors],
            "warnings": [asdict(note) for note in result.warnings],
            "ignored": result.ignored,
            "adaptations": [change.message for change in result.adaptations],
            "picture": self.picture,
            "caption": self.caption or _why_nothing_runs(result),
        }


def _why_nothing_runs(result: EngineResult) -> str | None:
    if isinstance(result.stopped_by, BuildError):
        return "The extension does not build."
    return f"{ENGINE_TITLES[result.engine]} refused this build." if result.refusal else None


async def show_surface(live: LiveLane | None, surface: str | None) -> None:
    """Why one does not open is for the ladder to report."""
    if live and live.running and live.lane.engine.alive:
        with suppress(EngineError):
            async with live.guarded():
                if surface not in declared_surfaces(live.running.manifest):
                    await live.close_surface()
                elif surface and not (live.surface and live.surface.name == surface):
                    await live.open(surface)


async def look_at(live: LiveLane | None, card: Card, settings: Settings, surface: str, photograph: bool) -> Card:
    """The card, with whatever has gone wrong since the ladder was climbed."""
    if live is None or live.running is None or card.result.install != "applied" or card.result.stopped_by:
        return card
    result, picture, caption = card.result, card.picture, card.caption
    try:
        async with live.guarded():
            if not live.lane.engine.alive:
                raise BrowserDied(f"{ENGINE_TITLES[live.name]} has exited.")
            await live.lane.engine.activity()
            if photograph:
                picture, caption = await _picture(live, surface), None
    except BrowserDied as error:
        return Card(replace(result, climbed=("build",), stopped_by=as_refusal(error)))
    except (EngineError, Refusal) as error:
        picture, caption = None, str(error)
    judged = judge(live.lane, live.running, settings, live.forced_open)
    errors, warnings = _joined(result.errors, judged.errors), _joined(result.warnings, judged.warnings)
    return Card(replace(result, errors=errors, warnings=warnings), picture, caption)


async def _picture(live: LiveLane, surface: str) -> str:
    shown = live.shown(host=surface == HOST_PAGE)
    if (shown.name or HOST_PAGE) != surface:
        raise Refusal("surface-not-open", f"The {surface} is not open in {ENGINE_TITLES[live.name]}.")
    return data_url("image/png", await shown.page.screenshot(None, False))


def _joined(known: tuple[Note, ...], seen: tuple[Note, ...]) -> tuple[Note, ...]:
    return tuple({(note.surface or note.realm, note.location, note.message): note for note in (*known, *seen)}.values())
