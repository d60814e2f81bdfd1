"""What folders and archives both yield: names whose content is read on demand."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from orchestrator.build.blobs import Reader, Stamp

MANIFEST = "manifest.json"
CHUNK = 1 << 20


@dataclass(frozen=True)
class Listing:
    readers: Mapping[str, Reader]
    stamps: Mapping[str, Stamp]
    prefix: str
    notices: tuple[str, ...]
    left_out: Callable[[str], str | None]
    reasons: Mapping[str, str] = field(default_factory=dict)
    """For each file or folder that was passed over."""
    package_folders: tuple[str, ...] = ()
    """Each node_modules that was passed over."""
