"""The package that one browser gets: the source, compiled and adapted, with what its manifest names checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from manifest_adapters.adapt import Adapted, adapt
from manifest_adapters.parse import ParsedManifest, display_name, parse_manifest
from manifest_adapters.records import MANIFEST_FILE, Adaptation, Family, Finding, Manifest, ManifestError
from manifest_adapters.references import Reference, references
from manifest_adapters.schema import validate
from orchestrator.build.blobs import Blob, Tree, digest_of
from orchestrator.build.compiled import Compiled
from orchestrator.build.contents.choice import remedy_for
from orchestrator.build.graph import User, users_of
from orchestrator.build.run_files import essential
from orchestrator.build.source import Source
from orchestrator.build.source_maps import Place, column_in_original
from orchestrator.errors import BuildError


@dataclass(frozen=True)
class Build:
    """`manifest` is empty when we cannot read it and, unadapted, the browser is to have its say."""

    compiled: Compiled
    family: Family
    adapting: bool
    manifest: Manifest
    added_files: Mapping[str, bytes]
    adaptations: tuple[Adaptation, ...]
    origins: Mapping[str, str]
    findings: tuple[Finding, ...]
    disabled_rules: tuple[str, ...]

    @property
    def source(self) -> Source:
        return self.compiled.source

    @cached_property
    def files(self) -> Tree:
        """Exactly the package that ships."""
        added = {name: Blob.of(content) for name, content in self.added_files.items()}
        return Tree(self.compiled.files.blobs | added) if added else self.compiled.files

    @property
    def is_compiled(self) -> bool:
        """Whether the package differs from the folder even before it is adapted."""
        return self.compiled.files is not self.source.files

    @property
    def archive(self) -> Path | None:
        """The user's own zip, when that is what ships. No browser installs a .crx for a test."""
        is_untouched = self.source.is_archive and not (self.added_files or self.is_compiled)
        return self.source.root if is_untouched and self.source.root.suffix.lower() != ".crx" else None

    @property
    def name(self) -> str | None:
        return display_name(self.manifest, self.files)

    @cached_property
    def essential(self) -> Mapping[str, Blob]:
        return essential(self.files.blobs)

    @cached_property
    def identity(self) -> str:
        """Equal for two builds that would run alike."""
        return digest_of(self.essential)

    @cached_property
    def users(self) -> Mapping[str, set[User]]:
        # The adapter's own scripts are in its folders. A worker that it wrote or changed does load others.
        own = {name for name in self.added_files if "/" in name and name not in self.compiled.files}
        return users_of(self.manifest, self.files.blobs, self.compiled.bundled, own)

    def source_place(self, packaged: str, line: int | None, column: int | None) -> Place:
        """Where the author wrote what a browser reports at this place. Lines and columns count from 1."""
        if original := self.origins.get(packaged):
            column = column_in_original(self.files[packaged], self.compiled.files[original], line, column)
        return self.compiled.place(original or packaged, line, column)

    def source_file(self, packaged: str) -> str:
        return self.compiled.place(self.origins.get(packaged, packaged), None, None)[0]


def build_for(compiled: Compiled, family: Family, adapting: bool, disabled_rules: tuple[str, ...] = ()) -> Build:
    source, files = compiled.source, compiled.files
    findings = [*(Finding(notice, "", None) for notice in source.notices), *compiled.findings]
    try:
        parsed = parse_manifest(source.files[MANIFEST_FILE])
        package = (
            adapt(files, family, disabled_rules)
            if adapting
            else Adapted(parse_manifest(files[MANIFEST_FILE]).data, {}, (), {})
        )
    except ManifestError as error:
        if adapting or error.code == "limit-exceeded":
            raise BuildError(error.code, error.message, source.prefix + error.file, error.line, error.column) from None
        findings.append(Finding(error.message, error.file, error.line))
        return Build(compiled, family, adapting, {}, {}, (), {}, tuple(findings), disabled_rules)

    findings += validate(parsed, files, [family])
    for reference in references(package.manifest):
        if reference.path not in files and reference.path not in package.files:
            fault = _missing(reference, source, parsed, family)
            # Browsers differ over a missing image or data file, so those are theirs to refuse.
            if reference.escapes or (adapting and reference.kind in ("script", "style", "page")):
                raise fault
            findings.append(Finding(fault.message, MANIFEST_FILE, fault.line))
    return Build(
        compiled,
        family,
        adapting,
        package.manifest,
        package.files,
        package.adaptations,
        package.origins,
        (*findings,),
        disabled_rules,
    )


def _missing(reference: Reference, source: Source, parsed: ParsedManifest, family: Family) -> BuildError:
    # An adaptation may have moved the key, so look for the path where the author wrote it.
    written = next((other for other in references(parsed.data) if other.path == reference.path), reference)
    code, path = "missing-file", reference.path
    same_letters = next((name for name in source.files if name.lower() == path.lower()), None)
    if reference.escapes:
        code, fault = "unsafe-path", "is outside the extension's folder: move it inside"
    elif reason := source.left_out(path):
        fault = f"is left out of packages because {reason}: {remedy_for(reason)}"
    elif same_letters:
        fault = f"does not exist: did you mean {same_letters}"
    else:
        fault = "does not exist: add the file or correct the path"
    key = ".".join(map(str, written.key_path))
    line = parsed.line_of(written.key_path, family)
    return BuildError(code, f"{key} names {path}, which {fault}.", source.prefix + MANIFEST_FILE, line)
