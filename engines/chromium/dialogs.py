"""Answers a page's dialogs and the extension's permission prompts, as the user has chosen."""

from contextlib import suppress

from engines.chromium.cdp import Connection, Json, ProtocolError, Target
from engines.chromium.helpers import HelperPage
from engines.chromium.installer import Installed
from engines.errors import SurfaceNotOpen


async def answer_dialog(target: Target, dialog: Json, accept: bool) -> None:
    accept = accept or dialog["type"] == "beforeunload"
    await target.send("Page.handleJavaScriptDialog", accept=accept, promptText=dialog.get("defaultPrompt", ""))


async def answer_prompts(connection: Connection, installed: Installed, accept: bool) -> None:
    """The prelude gives the answer, so each realm that may ask is told in advance."""
    if accept and await installed.worker.state() == "stopped":
        await installed.worker.awake()
    for target in filter(installed.observer.shows_extension, list(connection.targets.values())):
        if not (target.stopped or target.is_web_worker):
            with suppress(SurfaceNotOpen, ProtocolError):
                await HelperPage(target).call("acceptPrompts", accept)
