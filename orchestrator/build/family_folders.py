"""Folders that hold one built extension for each family, as .output/ and dist/ often do."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from manifest_adapters.records import Family
from orchestrator.build.listing import MANIFEST

_NAMES: Mapping[Family, tuple[str, ...]] = {
    "chromium": ("chromium", "chrome", "edge", "brave", "opera"),
    "firefox": ("firefox", "gecko", "ff"),
}


def family_folders(folder: Path) -> dict[Family, Path]:
    """Empty unless each family has a folder of its own."""
    built = sorted(child for child in folder.glob("*") if not child.is_symlink() and os.path.lexists(child / MANIFEST))
    chosen = {}
    for family, names in _NAMES.items():
        ranked = [
            (not words.isdisjoint({"dev", "development", "debug"}), rank, "mv2" in words, child)
            for child in built
            for words in [set(re.split(r"[^a-z0-9]+", child.name.lower()))]
            for rank, name in enumerate(names)
            if name in words
        ]
        if ranked:
            chosen[family] = min(ranked)[-1]
    return chosen if len(set(chosen.values())) == len(_NAMES) else {}
