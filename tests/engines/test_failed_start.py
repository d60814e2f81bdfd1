"""A browser that cannot start leaves nothing behind."""

import asyncio
import gc

import psutil
import pytest

from engines.chromium.launch import running_drivers
from engines.errors import MissingProgram
from engines.scratch import Scratch
from orchestrator.browsers import BROWSERS
from orchestrator.harness.network.rules import Network
from orchestrator.harness.process import BrowserProcess, Surroundings
from tests.support import environment, eventually


def test_a_missing_chromium_leaves_no_error_for_asyncio_to_print(tmp_path, monkeypatch):
    unread, close, others = [], Scratch.close, running_drivers()

    def close_as_on_a_busy_machine(scratch):
        """The driver's end is then noticed before the engine goes on."""
        drivers = running_drivers() - others
        close(scratch)
        eventually(lambda: not any(map(psutil.pid_exists, drivers)))

    monkeypatch.setattr(Scratch, "close", close_as_on_a_busy_machine)

    async def fail_to_start():
        asyncio.get_running_loop().set_exception_handler(lambda _, context: unread.append(context["message"]))
        process = BrowserProcess(next(one for one in BROWSERS if one.id == "chromium"), 1)
        with pytest.raises(MissingProgram):
            await process.start(Surroundings(tmp_path, environment() | {"ORCHESTRATOR_CHROMIUM": "/absent"}, Network()))
        await process.close()

    asyncio.run(fail_to_start())
    gc.collect()
    assert unread == []
