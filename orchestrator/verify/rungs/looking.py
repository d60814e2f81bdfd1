"""The host pages that the content scripts run on, each surface, and what is stored afterwards."""

from dataclasses import replace

from engines.errors import NavigationFailed, SurfaceUnreachable
from manifest_adapters.surfaces import permissions
from orchestrator.harness.pages import Shown
from orchestrator.notes import Note
from orchestrator.verify.rungs.step import Findings, Session

_CAN_STOP_PAGES = {"declarativeNetRequest", "declarativeNetRequestWithHostAccess", "webRequestBlocking", "proxy"}
_TO_RUN_IT = "Add https://example.com/* to its matches to try it there, or leave `content` out of --open."


async def visit_pages(session: Session, found: Findings) -> None:
    visits = await session.harness.visits()
    if "content" not in session.settings.open:
        if await _surfaces_to_open(session):
            await _visit(session, visits.main, found)
        return
    for url in visits.urls:
        if (shown := await _visit(session, url, found)) and url == visits.main:
            found.views["content"] = await session.harness.observe(shown, screenshot=session.plan.screenshots)
    for script in visits.unreachable:
        names, matches = ", ".join(script.js + script.css), ", ".join(script.matches)
        note = Note(f"{names} was not run: no http or https page matches {matches}.", "eyes")
        if set(script.js) <= visits.scripts_run:
            found.warnings.append(note)
        else:
            found.errors.append(replace(note, doubt=_TO_RUN_IT))


async def open_surfaces(session: Session, found: Findings) -> None:
    for surface in await _surfaces_to_open(session):
        if shown := await _open(session, surface, found):
            view = found.views[surface] = await session.harness.observe(shown, screenshot=session.plan.screenshots)
            if view.blank and surface != "devtools":
                found.warnings.append(Note(f"The {surface} is blank.", "eyes", "surface", surface))
        await session.harness.note_open_pages()


async def read_storage(session: Session, found: Findings) -> None:
    await session.harness.note_open_pages()
    found.storage = await session.harness.engine.storage()
    await session.harness.close_surface()


async def _surfaces_to_open(session: Session) -> list[str]:
    return [name for name in await session.harness.engine.surfaces() if name in session.settings.open]


async def _visit(session: Session, url: str, found: Findings) -> Shown | None:
    try:
        return await session.harness.visit(url, session.settler)
    except NavigationFailed as error:
        if permissions(session.harness.build.manifest) & _CAN_STOP_PAGES:
            found.warnings.append(Note(f"The extension blocks or redirects the host page. {error}", "eyes"))
        else:
            found.errors.append(Note(str(error), "eyes", doubt="Give it a page that loads, with --page FILE."))
    await session.settler.settle()
    return None


async def _open(session: Session, surface: str, found: Findings) -> Shown | None:
    try:
        shown = await session.harness.open(surface, session.settler)
    except (SurfaceUnreachable, NavigationFailed) as error:
        found.errors.append(Note(f"The {surface} does not open: {error}", "hands", "surface", surface))
        return None
    if surface in session.harness.evidence.forced_open:
        message = f"The extension switches its {surface} off on this page; it was switched on to be judged."
        found.warnings.append(Note(message, "hands", "surface", surface))
    return shown
