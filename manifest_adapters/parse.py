"""Reading manifest.json, and the manifest that it means for each browser."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from manifest_adapters.commented_json import MANIFEST_TOO_LARGE, MAX_MANIFEST_BYTES, lines_by_key_path, read_object
from manifest_adapters.locales import PLACEHOLDER, default_messages
from manifest_adapters.records import FAMILIES, MANIFEST_FILE, Family, Files, KeyPath, Manifest, ManifestError

_PREFIXES = re.compile(f"(?:(?:{'|'.join(FAMILIES)}):)*")


@dataclass(frozen=True)
class ParsedManifest:
    """`data` is the manifest as written, with any browser prefixes still on its keys."""

    data: Manifest
    text: str = field(repr=False)

    def line_of(self, key_path: Sequence[str | int], family: Family | None = None) -> int | None:
        """The line of a key or list item. Where it is written twice, `family` picks the one that it reads."""
        prefixes = (f"{family}:", "") if family else ("", *(f"{name}:" for name in FAMILIES))
        return next((self._lines[path] for path in self._spellings((), key_path, prefixes) if path), None)

    def _spellings(self, written: KeyPath, rest: Sequence[str | int], prefixes: Sequence[str]) -> Iterator[KeyPath]:
        if not rest:
            yield written
            return
        step = rest[0]
        keys: Sequence[str | int] = [step] if isinstance(step, int) else [prefix + step for prefix in prefixes]
        for key in keys:
            if (*written, key) in self._lines:
                yield from self._spellings((*written, key), rest[1:], prefixes)

    @cached_property
    def _lines(self) -> dict[KeyPath, int]:
        return lines_by_key_path(self.text)


def parse_manifest(data: bytes) -> ParsedManifest:
    """Raises ManifestError, with the code `invalid-manifest` or `limit-exceeded`."""
    if len(data) > MAX_MANIFEST_BYTES:
        raise ManifestError("limit-exceeded", MANIFEST_TOO_LARGE)
    return ParsedManifest(*read_object(data, MANIFEST_FILE))


def resolve_prefixes(manifest: Manifest, family: Family) -> Manifest:
    """A deep copy in which this browser's prefixed keys replace the plain ones, and the other's are gone."""
    resolved: Manifest = {}
    for key, value in manifest.items():
        name = _PREFIXES.sub("", key, count=1)
        audience = set(key.removesuffix(name).split(":")[:-1])
        if audience == {family} or (not audience and name not in resolved):
            resolved[name] = _resolve_value(value, family)
    return resolved


def _resolve_value(value: Any, family: Family) -> Any:
    if isinstance(value, list):
        return [_resolve_value(item, family) for item in value]
    return resolve_prefixes(value, family) if isinstance(value, dict) else value


def display_name(manifest: Manifest, files: Files) -> str | None:
    return localized(manifest, files, "name")


def localized(manifest: Manifest, files: Files, key: str) -> str | None:
    """A text of the manifest, in the default locale. A placeholder that has no message stays as it is written."""
    text = manifest.get(key)
    if not isinstance(text, str) or not text:
        return None
    if not PLACEHOLDER.search(text):
        return text
    try:
        messages = default_messages(manifest, files)
    except ManifestError:
        return text
    return PLACEHOLDER.sub(lambda match: messages.get(match[1].lower(), match[0]), text)
