"""The package that one browser gets: the source, adapted, with what its manifest names checked."""

import hashlib
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass

from manifest_adapters.adapt import Adapted, adapt
from manifest_adapters.parse import ParsedManifest, display_name, parse_manifest
from manifest_adapters.records import MANIFEST_FILE, Adaptation, Browser, Finding, Manifest, ManifestError
from manifest_adapters.references import Reference, references
from manifest_adapters.schema import validate
from orchestrator.build.essence import essence_of
from orchestrator.build.source import Source
from orchestrator.errors import BuildError


@dataclass(frozen=True)
class Build:
    """`manifest` is empty when we cannot read it and, unadapted, the browser is to have its say."""

    source: Source
    essence: str
    manifest: Manifest
    added_files: Mapping[str, bytes]
    adaptations: tuple[Adaptation, ...]
    origins: Mapping[str, str]
    findings: tuple[Finding, ...]

    @property
    def files(self) -> Mapping[str, bytes]:
        return ChainMap(dict(self.added_files), self.source.files)  # type: ignore[arg-type]

    @property
    def name(self) -> str | None:
        return display_name(self.manifest, self.source.files)

    @property
    def identity(self) -> str:
        """Equal for two builds that would run alike."""
        added = sorted((name, hashlib.sha256(content).hexdigest()) for name, content in self.added_files.items())
        return hashlib.sha256(repr((self.essence, added)).encode()).hexdigest()

    def source_place(self, packaged: str, line: int | None, column: int | None) -> tuple[str, int | None, int | None]:
        """Where the author wrote what a browser reports at this place. Lines and columns count from 1."""
        return self.source_file(packaged), line, column

    def source_file(self, packaged: str) -> str:
        return self.source.prefix + self.origins.get(packaged, packaged)


def build_for(source: Source, browser: Browser, adapting: bool | None) -> Build:
    """Adaptation is on for a folder and off for an archive, unless `adapting` says otherwise."""
    adapting = not source.is_archive if adapting is None else adapting
    essence = essence_of(source.files)
    findings = [Finding(notice, "", None) for notice in source.notices]
    try:
        parsed = parse_manifest(source.files[MANIFEST_FILE])
        package = adapt(source.files, browser) if adapting else Adapted(parsed.data, {}, (), {})
    except ManifestError as error:
        if adapting or error.code == "limit-exceeded":
            raise BuildError(error.code, error.message, source.prefix + error.file, error.line, error.column) from None
        return Build(source, essence, {}, {}, (), {}, (*findings, Finding(error.message, error.file, error.line)))

    findings += validate(parsed, source.files)
    for reference in references(package.manifest):
        if reference.path not in source.files and reference.path not in package.files:
            fault = _missing(reference, source, parsed, browser)
            # Browsers differ over a missing image or data file, so those are theirs to refuse.
            if reference.escapes or (adapting and reference.kind in ("script", "style", "page")):
                raise fault
            findings.append(Finding(fault.message, MANIFEST_FILE, fault.line))
    return Build(source, essence, package.manifest, package.files, package.adaptations, package.origins, (*findings,))


def _missing(reference: Reference, source: Source, parsed: ParsedManifest, browser: Browser) -> BuildError:
    # An adaptation may have moved the key, so look for the path where the author wrote it.
    written = next((other for other in references(parsed.data) if other.path == reference.path), reference)
    code, path = "missing-file", reference.path
    same_letters = next((name for name in source.files if name.lower() == path.lower()), None)
    if reference.escapes:
        code, fault = "unsafe-path", "is outside the extension's folder: move it inside"
    elif reason := source.left_out(path):
        fault = f"is left out of packages because {reason}: copy what you need into the extension"
    elif same_letters:
        fault = f"does not exist: did you mean {same_letters}"
    else:
        fault = "does not exist: add the file or correct the path"
    key = ".".join(map(str, written.key_path))
    line = parsed.line_of(written.key_path, browser)
    return BuildError(code, f"{key} names {path}, which {fault}.", source.prefix + MANIFEST_FILE, line)
