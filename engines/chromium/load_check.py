"""Asks Chromium whether it takes a package as it ships, before it gets our instrumented copy."""

import asyncio
import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from engines.base import Package
from engines.chromium.cdp import Connection
from engines.chromium.loading import check_folder_of


class LoadCheck:
    """The profile has the checked copy disabled, so it never runs. To save an uninstall, the next one replaces it."""

    def __init__(self, connection: Connection, scratch: Path) -> None:
        self._connection = connection
        self._scratch = scratch
        self._number = 0
        self._installed: set[str] = set()

    async def run(self, package: Package, *, beside_running: bool) -> None:
        """Raises Chromium's refusal."""
        folder = check_folder_of(self._scratch, self._number)
        shutil.rmtree(folder, ignore_errors=True)
        await asyncio.to_thread(shutil.copytree, package.folder, folder)
        # `key` fixes the id, so this copy would replace the running build, and removing it would wipe the storage.
        if beside_running and "key" in package.manifest:
            keyless = {name: value for name, value in package.manifest.items() if name != "key"}
            (folder / "manifest.json").write_text(json.dumps(keyless))
        loaded = (await self._connection.send("Extensions.loadUnpacked", path=str(folder)))["id"]
        self._installed.add(loaded)
        if _is_affected_by_a_disabled_copy(package.manifest) or await self._is_enabled(loaded):
            while self._installed:
                await self._connection.send("Extensions.uninstall", id=self._installed.pop())
            shutil.rmtree(folder, ignore_errors=True)
            self._number += 1

    async def _is_enabled(self, extension_id: str) -> bool:
        """The profile cannot disable in advance an id that comes from a `key`."""
        listed = (await self._connection.send("Extensions.getExtensions"))["extensions"]
        return not any(row["id"] == extension_id and not row["enabled"] for row in listed)


def _is_affected_by_a_disabled_copy(manifest: Mapping[str, Any]) -> bool:
    """Even a disabled extension holds its shortcuts, and is listed by `chrome.management`."""
    asked = json.dumps([manifest.get("permissions"), manifest.get("optional_permissions")])
    return not manifest or "commands" in manifest or '"management"' in asked
