"""Hidden pages that give us APIs which DevTools lacks. No `tabs.query` counts them."""

import asyncio
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from engines.base import script
from engines.chromium.cdp import Connection, ProtocolError, Target
from engines.chromium.installed import Library, installed_in
from engines.chromium.page import POLL_SECONDS
from engines.page_scripts import web_storage_expression

_HELPERS = Library(script("engines.chromium", "helper.js"), "browserHelpers()")
_NEVER_RAN = re.compile("Cannot find context|Could not find object")


@dataclass(frozen=True)
class HelperPage:
    target: Target

    async def call(self, helper: str, *args: object) -> Any:
        helpers = await installed_in(self.target, None, _HELPERS)
        try:
            return await helpers.call(helper, *args, gesture=True)
        except ProtocolError as error:
            if not _NEVER_RAN.match(str(error)):
                raise
        # The document was replaced since the last call.
        return await (await installed_in(self.target, None, _HELPERS)).call(helper, *args, gesture=True)

    async def loaded(self) -> None:
        while True:
            with suppress(ProtocolError):
                if await self.target.evaluate('document.readyState === "complete" && /^chrome/.test(document.URL)'):
                    return
            await asyncio.sleep(POLL_SECONDS)


async def extensions_manager(connection: Connection) -> HelperPage:
    """Any resource of chrome://extensions has its API, and a small one loads five times as fast as the page."""
    for url in ("chrome://extensions/strings.m.js", "chrome://extensions/"):
        page = HelperPage(await connection.create(url, hidden=True, background=True))
        await page.loaded()
        if await page.target.evaluate("Boolean(globalThis.chrome?.developerPrivate)"):
            return page
    raise ProtocolError("chrome://extensions is closed to us, perhaps by a policy.")


class OwnPage:
    """A page with the extension's own APIs, which runs none of its code and needs no background.

    It stays open, to count the functions that run in the extension's other pages. The prelude keeps it out of sight.
    """

    def __init__(self, connection: Connection, origin: str) -> None:
        self.url = f"{origin}/manifest.json"
        self._connection = connection
        self._page: HelperPage | None = None

    async def opened(self) -> HelperPage:
        if self._page is None or self._page.target.closed:
            await self.close()
            page = HelperPage(await self._connection.create(self.url, hidden=True, background=True))
            try:
                await page.loaded()
                await page.target.start_counting()
            except BaseException:
                await self._connection.close_target(page.target)
                raise
            self._page = page
        return self._page

    async def call(self, helper: str, *args: object) -> Any:
        return await (await self.opened()).call(helper, *args)

    async def web_storage(self) -> dict[str, dict[str, Any]]:
        text = await (await self.opened()).target.evaluate(web_storage_expression())
        return dict(json.loads(text))

    async def close(self) -> None:
        page, self._page = self._page, None
        if page and not page.target.closed:
            await self._connection.close_target(page.target)
