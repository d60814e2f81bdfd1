"""An extension's sources as one browser's build would see them, without compiling anything."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from manifest_adapters.parse import ParsedManifest, parse_manifest, resolve_prefixes
from manifest_adapters.records import MANIFEST_FILE, Family, KeyPath, Manifest
from manifest_adapters.references import Reference, references
from orchestrator.build.blobs import Blob, Tree
from orchestrator.build.compile.file_resolver import VENDORED, FileResolver, is_in_package
from orchestrator.build.compile.npm import Npm
from orchestrator.build.compile.packages import Packages
from orchestrator.build.compile.project import Project
from orchestrator.build.kinds import is_for_development
from orchestrator.lint.findings import Finding, Level


@dataclass(frozen=True)
class Extension:
    project: Project
    family: Family
    disabled_rules: tuple[str, ...] = ()

    @cached_property
    def parsed(self) -> ParsedManifest:
        """Raises ManifestError."""
        return parse_manifest(self.project.source.files[MANIFEST_FILE])

    @cached_property
    def manifest(self) -> Manifest:
        return resolve_prefixes(self.parsed.data, self.family)

    @cached_property
    def references(self) -> list[Reference]:
        return references(self.manifest)

    @property
    def is_finished(self) -> bool:
        return self.project.source.is_finished

    @cached_property
    def files(self) -> Tree:
        own = self.project.source.files
        if self.is_finished:
            return own
        public = {name: self._resolver.blob(name) for name in self.project.public}
        return Tree(ChainMap(own.blobs, public))

    def find(self, name: str) -> str | None:
        """The source that a name in the package comes from."""
        if self.is_finished:
            return name if name in self.files else None
        # Only npm could tell what a package holds.
        return name if is_in_package(name) or f"{VENDORED}/" in name else self._resolver.find(name)

    def shipped(self, suffixes: tuple[str, ...]) -> Mapping[str, Blob]:
        """The files of these kinds, without the project's tests and settings."""
        named = {self.find(reference.path) for reference in self.references}
        return {
            name: blob
            for name, blob in self.files.blobs.items()
            if name.lower().endswith(suffixes) and (name in named or not is_for_development(name))
        }

    def shown(self, name: str) -> str:
        """From the folder that the user named."""
        project = self.project
        name = project.source.manifest_name if name == MANIFEST_FILE else name
        is_public = name not in project.source.files and name in project.public
        return project.shown(project.public[name] if is_public else project.top + name)

    def at_key(self, key_path: KeyPath, rule: str, level: Level, message: str) -> Finding:
        return Finding(rule, level, message, MANIFEST_FILE, self.parsed.line_of(key_path, self.family))

    @cached_property
    def _resolver(self) -> FileResolver:
        return FileResolver(self.project, Packages(Npm({}, lambda _: None)))
