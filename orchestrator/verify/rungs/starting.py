"""What the browser said of the package, and whether its background starts."""

import re

from orchestrator.notes import Note
from orchestrator.verify.rungs.step import Findings, Session

# Firefox lists every permission that it knows, in some 2,000 characters.
_LIST_OF_CHOICES = re.compile(r"(?<= must either:) .{200,}", re.DOTALL)


async def read_install_warnings(session: Session, found: Findings) -> None:
    found.warnings += [Note(_LIST_OF_CHOICES.sub(" …", one), "install") for one in session.harness.install.warnings]


async def start_background(session: Session, found: Findings) -> None:
    if not session.harness.build.manifest:
        doubt = "Mend the manifest, so that we can tell what it declares."
        found.errors.append(Note("The browser took a manifest that we cannot read.", "eyes", doubt=doubt))
    found.background = "not responding"
    found.background = await session.harness.background()
    await session.settler.settle(just_acted=not session.plan.already_running)
