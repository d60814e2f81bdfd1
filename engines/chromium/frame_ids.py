"""The id by which extensions know a frame. DevTools does not tell it, so an extension of ours is asked."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from engines.chromium.cdp import Connection
from engines.chromium.helpers import OwnPage

_MANIFEST = {
    "manifest_version": 3,
    "name": "Frame ids",
    "version": "1",
    "permissions": ["scripting"],
    "host_permissions": ["*://*/*"],
}


async def frame_id_of(connection: Connection, scratch: Path, tab_id: int, url: str, began: float) -> int | None:
    """None for a frame that no extension may reach. Ours has no code, and is installed only for this question."""
    with TemporaryDirectory(dir=scratch) as folder:
        Path(folder, "manifest.json").write_text(json.dumps(_MANIFEST))
        extension_id = (await connection.send("Extensions.loadUnpacked", path=folder))["id"]
        page = OwnPage(connection, f"chrome-extension://{extension_id}")
        try:
            found: int | None = await page.call("frameId", tab_id, url, began)
            return found
        finally:
            await page.close()
            await connection.send("Extensions.uninstall", id=extension_id)
