"""Where an extension is, and whether the scripts that its manifest names are there."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from manifest_adapters.parse import resolve_prefixes
from manifest_adapters.records import Family
from manifest_adapters.references import references
from orchestrator.build.folders import manifest_prefix
from orchestrator.build.kinds import SCRIPT_SOURCES, stem_of
from orchestrator.build.links.markup import read_page
from orchestrator.build.links.urls import target_of
from orchestrator.build.listing import MANIFEST
from orchestrator.build.project.outputs import OUTPUT_NAME, manifest_in
from orchestrator.build.project.package_files import text_of
from orchestrator.workspace.settings import Output


@dataclass(frozen=True)
class Location:
    """`shown_as` goes before a file's name. `project` is set when `root` is what that project's build wrote."""

    root: Path
    is_archive: bool = False
    shown_as: str = ""
    project: Path | None = None
    manifest: str = MANIFEST
    notices: tuple[str, ...] = ()

    @property
    def manifest_file(self) -> Path:
        return self.root / (manifest_prefix(self.root, self.manifest) or "") / self.manifest


def location_of(output: Output) -> Location:
    project = None if output.is_in_place else output.project
    return Location(output.folder, shown_as=output.name, project=project, manifest=output.manifest)


def runs_as_it_stands(location: Location, family: Family) -> bool:
    return all(os.path.lexists(file) and file.suffix not in SCRIPT_SOURCES for file in scripts_named(location, family))


def missing_script(location: Location, family: Family, *, with_resources: bool = False) -> Path | None:
    """One that is not even there as a source that we could compile, in public/ or in a package."""

    def is_there(file: Path) -> bool:
        public = location.root / "public" / file.name
        sources = (Path(stem_of(str(file)) + suffix) for suffix in SCRIPT_SOURCES)
        return "node_modules" in file.parts or any(map(os.path.lexists, (file, public, *sources)))

    return next((file for file in scripts_named(location, family, with_resources) if not is_there(file)), None)


def built_scripts(location: Location, family: Family) -> list[Path]:
    """Those that it names in an output folder, such as dist/js/background.js. lib/x/dist/x.js is a library's."""
    top = location.manifest_file.parent
    inside = (file for file in scripts_named(location, family) if top in file.parent.parents)
    return [file for file in inside if OUTPUT_NAME.fullmatch(file.relative_to(top).parts[0])]


def scripts_named(location: Location, family: Family, with_resources: bool = False) -> Iterator[Path]:
    """The scripts and pages that the manifest names, and those pages' scripts."""
    manifest = location.manifest_file
    top = manifest.parent
    for reference in references(resolve_prefixes(manifest_in(manifest), family)):
        is_resource = reference.key_path[0] == "web_accessible_resources"
        if reference.kind in ("script", "page") and (with_resources or not is_resource):
            yield top / reference.path
        if reference.kind == "page" and not reference.escapes:
            links = read_page(text_of(top / reference.path).encode()).links
            targets = (target_of(link.url, reference.path) for link in links if link.kind in ("classic", "module"))
            yield from (top / target for target in targets if target)
