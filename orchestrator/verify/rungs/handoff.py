"""Whether what was judged is what ships, and what adapting it has cost."""

import asyncio

from orchestrator.notes import Note
from orchestrator.verify.rungs.step import Findings, Session


async def list_lost_function(session: Session, found: Findings) -> None:
    losses = [Note(one.message, "handoff") for one in session.harness.build.adaptations if one.effect == "reduced"]
    (found.errors if session.settings.strict else found.warnings).extend(losses)


async def check_files_unchanged(session: Session, found: Findings) -> None:
    if session.harness.was_updated:
        return
    if not await asyncio.to_thread(session.plan.builder.is_current, session.harness.build):
        message = "The files changed during the run, so what was judged is no longer what would ship."
        found.errors.append(Note(message, "handoff", doubt="Run it again."))
