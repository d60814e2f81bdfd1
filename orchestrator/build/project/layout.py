"""Where a folder has the extension for one family: at its top, in its build's output, or in a folder below."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from manifest_adapters.parse import resolve_prefixes
from manifest_adapters.records import FAMILIES, Family
from manifest_adapters.references import references
from orchestrator.build.bundlers import own_bundler
from orchestrator.build.folders import manifest_prefix
from orchestrator.build.kinds import SCRIPT_SOURCES, stem_of
from orchestrator.build.links.markup import read_page
from orchestrator.build.links.urls import target_of
from orchestrator.build.listing import MANIFEST
from orchestrator.build.misplaced import extensions_below, not_built
from orchestrator.build.project.commands import build_command, text_of
from orchestrator.build.project.outputs import (
    best_for,
    built_folders,
    family_folder,
    manifest_in,
    manifest_name,
    newer_source,
)
from orchestrator.text import shown
from orchestrator.workspace.build_table import usable_build_table


@dataclass(frozen=True)
class Location:
    """`shown_as` goes before a file's name. `project` is set when `root` is what that project's build wrote."""

    root: Path
    is_archive: bool = False
    shown_as: str = ""
    project: Path | None = None
    manifest: str = MANIFEST


def locate_in(folder: Path, family: Family, *, for_development: bool = False) -> Location:
    """Raises the `not-built` error. A folder with no extension is returned as it is, for its listing to refuse."""
    if output := _output_in(folder, family, for_development):
        return Location(output, shown_as=_shown_from(folder, output), project=folder)
    if usable_build_table(folder).output.get(family):
        raise not_built(folder, family)
    location = _own_manifest(folder, family) or _below(folder, family)
    if build_command(folder, family) or own_bundler(folder):
        is_source = location is not None and location.root != folder and own_bundler(folder)
        if (
            location is None
            or _lacks_scripts(location, family)
            or (is_source and not _runs_as_it_stands(location, family))
        ):
            raise not_built(folder, family)
    return location or Location(folder)


def output_notices(location: Location) -> Iterator[str]:
    """Signs that an output is left from an earlier build."""
    project, own = location.project, location.shown_as.rstrip("/")
    if project is None or not location.root.is_relative_to(project):
        return
    if newer := newer_source(project, location.root):
        yield f"{shown(own)} is older than {shown(newer.relative_to(project))}: build it again, or give --build."
    others = [best_for(one, built_folders(project), project) for one in FAMILIES]
    version = manifest_in(location.root / MANIFEST).get("version")
    for other in filter(None, others):
        if (theirs := manifest_in(other / MANIFEST).get("version")) != version:
            named = shown(other.relative_to(project))
            yield f"{shown(own)} has version {shown(version)}, and {named} has {shown(theirs)}: build both again."


def _output_in(folder: Path, family: Family, for_development: bool) -> Path | None:
    if written := usable_build_table(folder).output.get(family):
        named = folder / written
        if not named.resolve().is_relative_to(folder.resolve()):
            return None
        return named if os.path.lexists(named / MANIFEST) else family_folder(named, family)
    output = best_for(family, built_folders(folder), folder, for_development=for_development)
    if output is None or own_bundler(folder) or not (top := _own_manifest(folder, family)):
        return output
    if not build_command(folder, family):
        return None
    # A script may only copy an extension that needs no build, and then an old copy must not speak for it.
    return None if _runs_as_it_stands(top, family) and newer_source(folder, output) else output


def _own_manifest(folder: Path, family: Family) -> Location | None:
    prefix = manifest_prefix(folder)
    for top in (folder / one for one in (["", "src"] if prefix is None else [prefix])):
        others = () if prefix is not None else (manifest_name(top, one) for one in FAMILIES)
        if name := next(filter(None, (manifest_name(top, family), *others)), None):
            return Location(folder, manifest=name)
    return None if prefix is None else Location(folder)


def _below(folder: Path, family: Family) -> Location | None:
    below = extensions_below(folder)
    only = family_folder(folder, family) or (below[0] if len(below) == 1 else None)
    found = _own_manifest(only, family) if only else None
    return replace(found, shown_as=_shown_from(folder, found.root)) if found else None


def _shown_from(folder: Path, below: Path) -> str:
    return "" if below == folder else f"{below.relative_to(folder).as_posix()}/"


def _scripts_named(location: Location, family: Family) -> Iterator[Path]:
    """The scripts and pages that the manifest names, and those pages' scripts."""
    top = location.root / (manifest_prefix(location.root, location.manifest) or "")
    for reference in references(resolve_prefixes(manifest_in(top / location.manifest), family)):
        if reference.kind in ("script", "page") and reference.key_path[0] != "web_accessible_resources":
            yield top / reference.path
        if reference.kind == "page" and not reference.escapes:
            links = read_page(text_of(top / reference.path).encode()).links
            targets = (target_of(link.url, reference.path) for link in links if link.kind in ("classic", "module"))
            yield from (top / target for target in targets if target)


def _runs_as_it_stands(location: Location, family: Family) -> bool:
    return all(os.path.lexists(file) and file.suffix not in SCRIPT_SOURCES for file in _scripts_named(location, family))


def _lacks_scripts(location: Location, family: Family) -> bool:
    """Not even as a source that we could compile, in public/ or in a package."""

    def is_there(file: Path) -> bool:
        public = location.root / "public" / file.name
        sources = (Path(stem_of(str(file)) + suffix) for suffix in SCRIPT_SOURCES)
        return "node_modules" in file.parts or any(map(os.path.lexists, (file, public, *sources)))

    return not all(map(is_there, _scripts_named(location, family)))
