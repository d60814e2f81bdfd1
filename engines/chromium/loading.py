"""Asking Chromium about a package as it ships, and knowing an extension's id."""

import asyncio
import base64
import hashlib
import json
import shutil
from pathlib import Path

from engines.base import Package
from engines.chromium.cdp import Connection

INSTALLS_IN_A_PROFILE = 500


async def try_as_shipped(connection: Connection, package: Package, trial: Path, *, beside_running: bool) -> None:
    """Raises Chromium's refusal. An accepted copy is removed at once, before its worker has had time to act."""
    shutil.rmtree(trial, ignore_errors=True)
    await asyncio.to_thread(shutil.copytree, package.folder, trial)
    # `key` fixes the id, so the trial would replace the running build, and its removal would wipe the storage.
    if beside_running and "key" in package.manifest:
        (trial / "manifest.json").write_text(json.dumps({k: v for k, v in package.manifest.items() if k != "key"}))
    loaded = await connection.send("Extensions.loadUnpacked", path=str(trial))
    await connection.send("Extensions.uninstall", id=loaded["id"])


def id_of(package: Package, folder: Path) -> str:
    """Known before loading, so that the first event already has an owner."""
    key = package.manifest.get("key")
    lines = [line for line in key.splitlines() if not line.startswith("-----")] if isinstance(key, str) else None
    try:
        seed = base64.b64decode("".join(lines)) if lines else bytes(folder)
    except ValueError:  # Chromium is about to refuse it.
        seed = bytes(folder)
    return _id_from(seed)


def folder_of(scratch: Path, generation: int) -> Path:
    return scratch / f"extension-{generation}"


def without_file_access(scratch: Path, keyed_id: str | None) -> dict[str, object]:
    """An unpacked extension may read any file on the disk, unless it finds this setting when it loads.

    Both its folder's id and the id from its `key` need it. An uninstall deletes it, so a folder serves only until then.
    """
    folders = (folder_of(scratch, generation) for generation in range(INSTALLS_IN_A_PROFILE))
    ids = [*(_id_from(bytes(folder)) for folder in folders), *filter(None, [keyed_id])]
    return {extension_id: {"newAllowFileAccess": False} for extension_id in ids}


def _id_from(seed: bytes) -> str:
    return hashlib.sha256(seed).hexdigest()[:32].translate(str.maketrans("0123456789abcdef", "abcdefghijklmnop"))
