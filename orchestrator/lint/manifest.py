"""Faults of the manifest itself."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from manifest_adapters.parse import ParsedManifest
from manifest_adapters.records import Family
from manifest_adapters.schema import validate
from orchestrator.lint.extension import Extension
from orchestrator.lint.findings import Finding

# Browsers install an extension that has these faults, without the part that is wrong.
_IGNORED = re.compile(
    r"Unknown (key|permission) |(optional_)?(host_)?permissions\[\d+\] is "
    r"|(action|browser_action|host_permissions) (needs|is called) "
)
_REFUSES_VERSION_2: Mapping[Family, str] = {
    "chromium": "Chromium and its store no longer take manifest_version 2: move to 3, or give --engine firefox."
}


@dataclass(frozen=True)
class _ForOneFamily(ParsedManifest):
    reader: Family

    def line_of(self, key_path: Sequence[str | int], family: Family | None = None) -> int | None:
        return super().line_of(key_path, self.reader)


def manifest_faults(extension: Extension) -> Iterator[Finding]:
    parsed = _ForOneFamily(extension.manifest, extension.parsed.text, extension.family)
    for fault in validate(parsed, extension.files):
        if _IGNORED.match(fault.message):
            yield Finding("ignored-in-manifest", "warning", fault.message, fault.file, fault.line)
        else:
            yield Finding("invalid-manifest", "error", fault.message, fault.file, fault.line)
    if extension.manifest.get("manifest_version") == 2 and (message := _REFUSES_VERSION_2.get(extension.family)):
        yield extension.at_key(("manifest_version",), "manifest-v2", "error", message)
