"""Follow the workspace's files, so that a save shows without a command."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from watchfiles import Change, awatch

from engines.errors import EngineError
from orchestrator.errors import Refusal
from orchestrator.preview.live import Preview
from orchestrator.workspace.exclusions import reason_for_name

# The events of one save, such as a write and then a rename, come within this many milliseconds.
_STEP_MILLISECONDS = 10


async def follow_edits(preview: Preview, stop: asyncio.Event) -> None:
    preview.recorder.record()
    written = asyncio.Event()
    applying = asyncio.create_task(_apply_when_due(preview, written))

    def matters(_change: Change, path: str) -> bool:
        return not any(map(reason_for_name, Path(path).relative_to(preview.workspace).parts))

    try:
        async for _ in awatch(
            preview.workspace,
            watch_filter=matters,
            step=_STEP_MILLISECONDS,
            debounce=5 * _STEP_MILLISECONDS,
            stop_event=stop,
            ignore_permission_denied=True,
        ):
            preview.debounce.write(preview.settings.debounce, preview.settings.debounce_burst)
            written.set()
    except OSError:
        # Such as the system's limit on watches. Each command still applies the edits that it finds.
        logging.exception("The workspace cannot be watched")
    finally:
        applying.cancel()


async def _apply_when_due(preview: Preview, written: asyncio.Event) -> None:
    while True:
        with suppress(TimeoutError):
            await asyncio.wait_for(written.wait(), preview.debounce.remaining)
        try:
            with suppress(Refusal, EngineError):
                if written.is_set():
                    written.clear()
                    # Compile during the wait, so that only the reload follows it.
                    await preview.builds(preview.settings)
                elif preview.debounce.remaining == 0:
                    async with preview.turn(attended=False):
                        if preview.debounce.remaining == 0:
                            await preview.reload_running(preview.settings, preview.env)
        except Exception:
            logging.exception("An edit could not be applied")
