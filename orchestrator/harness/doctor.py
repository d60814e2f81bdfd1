"""Whether the programs on this computer can judge an extension. A browser may tell its version, and yet not start."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from engines import discover
from engines.discover import ToolStatus
from engines.errors import EngineError
from orchestrator.browsers import Browser
from orchestrator.harness.process import BrowserProcess, Surroundings
from orchestrator.harness.reuse import PATIENCE_SECONDS
from orchestrator.harness.self_check import start_checked


async def examine(browsers: Sequence[Browser], surroundings: Surroundings) -> list[ToolStatus]:
    tools = {tool.name: tool for tool in await asyncio.to_thread(discover.survey, surroundings.env)}

    async def try_starting(browser: Browser) -> None:
        family = browser.family
        if any(tools[name].problem for name in discover.NEEDED_FOR[family]):
            return
        process = BrowserProcess(browser, PATIENCE_SECONDS)
        try:
            await start_checked(process, surroundings)
        except EngineError as error:
            tools[family] = replace(tools[family], problem=str(error).removesuffix(" Run `orchestrator doctor`."))
        else:
            # The copy that started may not be the one that was found first.
            if discover.find(family, surroundings.env) != tools[family].path:
                tools[family] = await asyncio.to_thread(discover.status, family, surroundings.env)
        finally:
            await process.close()

    await asyncio.gather(*map(try_starting, browsers))
    return list(tools.values())
