"""Every rule, for each browser."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from manifest_adapters.records import Family, ManifestError
from orchestrator.build.compile.project import Memory, Project
from orchestrator.build.source import Location, locate
from orchestrator.lint.apis import api_faults
from orchestrator.lint.chromium_load import load_faults
from orchestrator.lint.extension import Extension
from orchestrator.lint.findings import Finding
from orchestrator.lint.manifest import manifest_faults
from orchestrator.lint.missing_files import missing_from_manifest, missing_from_pages
from orchestrator.lint.stores import store_faults

_CHECKS = (manifest_faults, load_faults, missing_from_manifest, missing_from_pages, api_faults, store_faults)


def lint_extension(path: Path, families: Sequence[Family], disabled_rules: tuple[str, ...] = ()) -> list[Finding]:
    """In the order of files and lines. Raises BuildError when there is no extension to read."""
    projects: dict[Location, Project] = {}
    engines: dict[Finding, dict[Family, None]] = {}
    for family in families:
        location = locate(path, family)
        if location not in projects:
            projects[location] = Project(location, Memory())
        extension = Extension(projects[location], family, disabled_rules)
        for finding in _findings(extension):
            engines.setdefault(replace(finding, file=extension.shown(finding.file)), {})[family] = None
    merged = (replace(finding, engines=tuple(found_in)) for finding, found_in in engines.items())
    return sorted(merged, key=lambda finding: (finding.file, finding.line or 0, finding.column or 0))


def _findings(extension: Extension) -> Iterator[Finding]:
    try:
        for check in _CHECKS:
            yield from check(extension)
    except ManifestError as error:
        yield Finding("invalid-manifest", "error", error.message, error.file, error.line, error.column)
