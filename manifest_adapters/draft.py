"""The extension while rules are changing it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from manifest_adapters.records import Effect, Files, Manifest


@dataclass
class Draft:
    """Rules edit `manifest` and add to `files`. The author's files, `source`, are only read."""

    source: Files
    manifest: Manifest
    files: dict[str, bytes] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    converted_worker: str | None = None

    @property
    def is_v3(self) -> bool:
        return self.manifest.get("manifest_version") == 3

    @property
    def is_theme(self) -> bool:
        return isinstance(self.manifest.get("theme"), dict)


@dataclass(frozen=True)
class Change:
    message: str
    effect: Effect = "same"


Rule = Callable[[Draft], Iterable[Change]]
