"""What every live command shares: acting in each engine, on the right page."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from engines.errors import SurfaceNotOpen
from engines.page import Locator
from orchestrator.commands.registry import Context, Reply
from orchestrator.errors import Refusal
from orchestrator.preview.live_lane import LiveLane, Shown
from orchestrator.reports.engines import combined
from orchestrator.workspace.settings import Settings


async def in_each(
    context: Context, settings: Settings, act: Callable[[LiveLane], Awaitable[Reply]], *, own_code: bool = False
) -> Reply:
    return combined(await context.preview.each(settings, context.env, act, own_code=own_code))


def aimed_at(context: Context, live: LiveLane, host: bool, target: str) -> tuple[Shown, Locator]:
    """A uid leads to the page that it was seen on, whatever is open now."""
    seen_on, locator = context.preview.uids.locate(target, live.name)
    if seen_on is None:
        return live.shown(host), locator
    for shown in (live.surface, live.host):
        if shown and shown.page is seen_on:
            return shown, locator
    raise Refusal("stale-uid", f"{locator.uid} is from a page that is no longer shown. Run `preview-describe` again.")


@asynccontextmanager
async def still_open(shown: Shown) -> AsyncIterator[None]:
    try:
        yield
    except SurfaceNotOpen as error:
        again = f"`preview-open {shown.name}`, or use --host" if shown.name else "`preview-navigate`"
        raise SurfaceNotOpen(f"{error} Open it again with {again}.") from error


@asynccontextmanager
async def users_action(live: LiveLane, accept: bool = False) -> AsyncIterator[None]:
    """Wait for what the action sets off, and refuse if it met a dialog that nobody meant to answer."""
    engine = live.lane.engine
    engine.journal.dialogs.clear()
    if accept:
        await engine.answer_dialogs(True)
    try:
        yield
        await live.after_action().settle()
    finally:
        if accept and engine.alive:
            await engine.answer_dialogs(False)
    dialog = next((dialog for dialog in engine.journal.dialogs if dialog.kind != "beforeunload"), None)
    if dialog and not accept:
        opened = f"The action opened {dialog.kind}({dialog.message!r}), which was dismissed"
        raise Refusal("dialog-opened", f"{opened}. With `preview-click --accept` it is answered with OK.")
