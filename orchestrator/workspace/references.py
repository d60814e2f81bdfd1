"""The names of `expect-screenshot`'s references. Fonts differ, so each browser and system has one."""

import re
import sys
from pathlib import Path

_SYSTEM = {"darwin": "macos"}.get(sys.platform, sys.platform)
_ENDING = re.compile(r"\.reference-(chromium|firefox)[\w.-]*-[a-z0-9]+\.png$", re.IGNORECASE)


def reference_for(written: str, browser_id: str) -> Path:
    """`shots/popup.png` has `shots/popup.reference-firefox-linux.png`."""
    return Path(written).with_suffix(f".reference-{browser_id}-{_SYSTEM}.png")


def is_reference(name: str) -> bool:
    return _ENDING.search(name) is not None
