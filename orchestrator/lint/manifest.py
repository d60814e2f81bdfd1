"""Faults of the manifest itself."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from manifest_adapters.parse import ParsedManifest
from manifest_adapters.records import Browser
from manifest_adapters.schema import validate
from orchestrator.lint.extension import Extension
from orchestrator.lint.findings import Finding

# Browsers install an extension that has these faults, without the part that is wrong.
_IGNORED = re.compile(
    r"Unknown (key|permission) |(optional_)?(host_)?permissions\[\d+\] is "
    r"|(action|browser_action|host_permissions) (needs|is called) "
)


@dataclass(frozen=True)
class _ForOneBrowser(ParsedManifest):
    reader: Browser

    def line_of(self, key_path: Sequence[str | int], browser: Browser | None = None) -> int | None:
        return super().line_of(key_path, self.reader)


def manifest_faults(extension: Extension) -> Iterator[Finding]:
    parsed = _ForOneBrowser(extension.manifest, extension.parsed.text, extension.browser)
    for fault in validate(parsed, extension.files):
        if _IGNORED.match(fault.message):
            yield Finding("ignored-in-manifest", "warning", fault.message, fault.file, fault.line)
        else:
            yield Finding("invalid-manifest", "error", fault.message, fault.file, fault.line)
    if extension.browser == "chromium" and extension.manifest.get("manifest_version") == 2:
        message = "Chromium and its store no longer take manifest_version 2: move to 3, or give --engine firefox."
        yield extension.at_key(("manifest_version",), "manifest-v2", "error", message)
