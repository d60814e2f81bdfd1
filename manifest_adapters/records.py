"""The values that cross this package's boundary."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Family = Literal["chromium", "firefox"]
"""A kind of browser. A package is built for a family."""
Effect = Literal["same", "reduced"]
Files = Mapping[str, bytes]
Manifest = dict[str, Any]
KeyPath = tuple[str | int, ...]

FAMILIES: tuple[Family, ...] = ("chromium", "firefox")
FAMILY_TITLES: Mapping[Family, str] = {"chromium": "Chromium", "firefox": "Firefox"}
MANIFEST_FILE = "manifest.json"


@dataclass(frozen=True)
class Finding:
    """Something that looks wrong. It explains; only a browser refuses."""

    message: str
    file: str
    line: int | None


@dataclass(frozen=True)
class Adaptation:
    """One change and its reason. When the effect is `reduced`, the message says what is lost."""

    rule: str
    message: str
    effect: Effect


class ManifestError(Exception):
    """The manifest cannot be read at all."""

    def __init__(
        self, code: str, message: str, file: str = MANIFEST_FILE, line: int | None = None, column: int | None = None
    ) -> None:
        super().__init__(code, message, file, line, column)
        self.code = code
        self.message = message
        self.file = file
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return self.message
