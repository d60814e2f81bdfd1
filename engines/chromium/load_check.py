"""Asks Chromium whether it takes a package as it ships, before it gets our instrumented copy."""

import asyncio
import hashlib
import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from engines.base import Package
from engines.chromium.cdp import Connection
from engines.chromium.loading import INSTALLS_IN_A_PROFILE, check_folder_of, without_key


class LoadCheck:
    """The profile has the checked copy disabled, so it never runs. To save an uninstall, the next one replaces it."""

    def __init__(self, connection: Connection, scratch: Path) -> None:
        self._connection = connection
        self._scratch = scratch
        self.number = 0
        self._installed_id: str | None = None
        self._last_accepted: bytes | None = None

    async def run(self, package: Package) -> None:
        """Raises Chromium's refusal. A replay installs the same files again and again, and they are checked once."""
        digest = await asyncio.to_thread(_digest_of, package.folder)
        if digest != self._last_accepted:
            self._last_accepted = None
            await self._load(package)
            self._last_accepted = digest

    async def _load(self, package: Package) -> None:
        if self.number >= INSTALLS_IN_A_PROFILE:
            self._connection.die("Chromium's profile is used up, and it must start again.")
            self._connection.check()
        shutil.rmtree(self._folder, ignore_errors=True)
        await asyncio.to_thread(shutil.copytree, package.folder, self._folder)
        # With the id from a `key`, this copy would be enabled, with file access, and would replace the running build.
        with suppress(OSError):  # Chromium has its own words for a missing manifest.
            (self._folder / "manifest.json").write_bytes(without_key(package.read("manifest.json")))
        self._installed_id = loaded = (await self._connection.send("Extensions.loadUnpacked", path=str(self._folder)))[
            "id"
        ]
        if _is_affected_by_a_disabled_copy(package.manifest) or await self._is_enabled(loaded):
            await self.remove_copy()

    async def remove_copy(self) -> None:
        """That deletes the setting which disables it, so the next one needs another folder."""
        if self._installed_id:
            await self._connection.send("Extensions.uninstall", id=self._installed_id)
            shutil.rmtree(self._folder, ignore_errors=True)
            self._installed_id = None
            self.number += 1

    @property
    def _folder(self) -> Path:
        return check_folder_of(self._scratch, self.number)

    async def _is_enabled(self, extension_id: str) -> bool:
        """On macOS Chromium discards the profile's settings."""
        listed = (await self._connection.send("Extensions.getExtensions"))["extensions"]
        return not any(row["id"] == extension_id and not row["enabled"] for row in listed)


def _digest_of(folder: Path) -> bytes:
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        content = path.read_bytes() if path.is_file() else b""
        digest.update(b"%b\0%d\0%b" % (bytes(path), len(content), content))
    return digest.digest()


def _is_affected_by_a_disabled_copy(manifest: Mapping[str, Any]) -> bool:
    """Even a disabled extension holds its shortcuts, and is listed by `chrome.management`."""
    asked = json.dumps([manifest.get("permissions"), manifest.get("optional_permissions")])
    return not manifest or "commands" in manifest or '"management"' in asked
