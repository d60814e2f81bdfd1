"""Where a folder has the extension for one family: at its top, in its build's output, or in a folder below."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from manifest_adapters.records import FAMILIES, Family, Manifest
from orchestrator.build.bundlers import own_bundler
from orchestrator.build.folders import manifest_prefix
from orchestrator.build.listing import MANIFEST
from orchestrator.build.misplaced import extensions_below, not_built
from orchestrator.build.project.commands import build_command, framework_of, script_command
from orchestrator.build.project.location import Location, built_scripts, missing_script, runs_as_it_stands
from orchestrator.build.project.monorepo import top_of
from orchestrator.build.project.outputs import (
    best_for,
    built_folders,
    built_folders_below,
    family_folder,
    is_extension,
    is_made_for_firefox,
    is_named_as_output,
    manifest_in,
    manifest_name,
    newer_source,
    owners_of,
)
from orchestrator.build.project.package_files import PACKAGE_FILE, dependencies_of, folders_below
from orchestrator.errors import BuildError, NotBuilt
from orchestrator.text import shown
from orchestrator.workspace.build_table import BuildTable, usable_build_table

_DEEPEST_PACKAGE = 3


def locate_in(folder: Path, family: Family, *, is_just_built: bool = False) -> Location:
    """Raises the `not-built` error. A folder with no extension is returned as it is, for its listing to refuse."""
    if (project := project_in(folder)) != folder:
        return _locate_in_package(folder, project, family)
    if output := _output_in(folder, family):
        return output_location(folder, output) if is_just_built else _earlier_output(folder, output, family)
    if usable_build_table(folder).output.get(family):
        raise not_built(folder, family)
    location = source_location(folder, family)
    bundler = own_bundler(folder) or (location and own_bundler(location.root))
    if not (bundler or command_for(folder, family)):
        return location or Location(folder)
    missing = missing_script(location, family, with_resources=bool(bundler)) if location else None
    if location and not missing and (location.root == folder or not bundler or runs_as_it_stands(location, family)):
        return location
    if output := best_for(family, built_folders_below(folder), folder):
        return _earlier_output(folder, output, family)
    if location and missing and _has_been_built(folder, location, family):
        return location  # The build has run, so the fault is the manifest's.
    raise not_built(folder, family, f"{shown(missing.relative_to(folder))} is missing" if missing else None)


def project_in(folder: Path) -> Path:
    """The folder itself, or in a repository of several packages the one that is an extension. Raises for several."""
    if _own_manifest(folder, "chromium") or usable_build_table(folder) != BuildTable():
        return folder
    has_build = build_command(folder, "chromium") or own_bundler(folder)
    if (has_build and built_folders(folder)) or family_folder(folder, "chromium") or any(folder.glob("wxt.config.*")):
        return folder
    below = [one for one in folders_below(folder, _DEEPEST_PACKAGE) if (one / PACKAGE_FILE).is_file()]
    below = [one for one in below if not is_named_as_output(one, folder)]
    packages = [one for one in below if not one.name.startswith(".") and _is_extension_package(one)]
    packages = [one for one in packages if not any(other in one.parents for other in packages)]
    if packages and _has_extension_beside(folder, packages):
        return folder
    if has_build or script_command(folder, "chromium"):
        # A workspace's build may do more than a member's own, but it cannot ask a framework for each browser.
        builds_itself = [one for one in packages if build_command(one, "chromium")]
        packages = [one for one in builds_itself if framework_of(one) or not has_build or top_of(one) == one]
        return packages[0] if len(packages) == 1 else folder
    if len(packages) > 1:
        named = " or ".join(shown(one.relative_to(folder)) for one in packages[:5])
        raise BuildError("no-manifest", f"{shown(folder)} holds several extensions: point at {named}.")
    return packages[0] if packages else folder


def command_for(project: Path, family: Family) -> str | None:
    """A script or Makefile counts only if the extension needs a build, since many of those just zip it."""
    if command := build_command(project, family):
        return command
    if not (command := script_command(project, family)):
        return None
    source = source_location(project, family)
    if not source and len([one for one in extensions_below(project) if not is_named_as_output(one, project)]) > 1:
        return None
    needs_it = not source or own_bundler(project) or missing_script(source, family) or built_scripts(source, family)
    return command if needs_it else None


def source_location(folder: Path, family: Family) -> Location | None:
    """Where the author's own manifest is."""
    return _own_manifest(folder, family) or _below(folder, family)


def output_location(project: Path, output: Path) -> Location:
    return Location(output, shown_as=_shown_from(project, output), project=project)


def output_notices(location: Location) -> Iterator[str]:
    """Signs that an output is left from an earlier build."""
    yield from location.notices
    project, own = location.project, location.shown_as.rstrip("/")
    if project is None or not location.root.is_relative_to(project):
        return
    package = project_in(project)
    if newer := newer_source(package, location.root):
        yield f"{shown(own)} is older than {shown(newer.relative_to(project))}: build it again, or give --build."
    others = [best_for(one, built_folders(package), package) for one in FAMILIES]
    version = manifest_in(location.root / MANIFEST).get("version")
    for other in filter(None, others):
        if (theirs := manifest_in(other / MANIFEST).get("version")) != version:
            named = shown(other.relative_to(project))
            yield f"{shown(own)} has version {shown(version)}, and {named} has {shown(theirs)}: build both again."


def _locate_in_package(folder: Path, package: Path, family: Family) -> Location:
    try:
        found = locate_in(package, family)
    except NotBuilt:
        if output := best_for(family, filter(is_extension, built_folders(folder)), folder):
            return output_location(folder, output)
        raise
    return replace(found, shown_as=_shown_from(folder, package) + found.shown_as, project=found.project and folder)


def _output_in(folder: Path, family: Family) -> Path | None:
    if written := usable_build_table(folder).output.get(family):
        named = folder / written
        if not named.resolve().is_relative_to(folder.resolve()):
            return None
        return named if os.path.lexists(named / MANIFEST) else family_folder(named, family)
    output = best_for(family, built_folders(folder), folder)
    if output is None or own_bundler(folder) or not (top := _own_manifest(folder, family)):
        return output
    if not command_for(folder, family):
        return None
    # A script may only copy an extension that needs no build, and then an old copy must not speak for it.
    return None if runs_as_it_stands(top, family) and newer_source(folder, output) else output


def _earlier_output(project: Path, output: Path, family: Family) -> Location:
    """Where each browser has a command and both write one folder, that holds the build of whichever ran last."""
    location, command = output_location(project, output), command_for(project, family)
    is_one_build = command_for(project, "chromium") == command_for(project, "firefox")
    if is_one_build or owners_of(output, project) or _has_own_folders(project):
        return location
    named, is_firefoxs = shown(output.relative_to(project)), _is_firefoxs(output, project)
    if family == "chromium" and is_firefoxs:
        raise not_built(project, family, f"{named} holds Firefox's build")
    if family == "firefox" and not is_firefoxs:
        notice = f"{named} does not look like Firefox's own build: give --build, or run `{shown(command)}`."
        return replace(location, notices=(notice,))
    return location


def _has_own_folders(project: Path) -> bool:
    named = usable_build_table(project).output
    if named:
        return named.get("chromium") != named.get("firefox")
    return any(owners_of(one, project) == ["firefox"] for one in built_folders(project))


def _is_firefoxs(output: Path, project: Path) -> bool:
    def without_version(file: Path) -> Manifest:
        return {**manifest_in(file), "version": None}

    sources = {family: found.manifest_file for family in FAMILIES if (found := source_location(project, family))}
    copied_from = [one for one, file in sources.items() if without_version(file) == without_version(output / MANIFEST)]
    return copied_from == ["firefox"] if len(copied_from) == 1 else is_made_for_firefox(output)


def _is_extension_package(folder: Path) -> bool:
    places = [folder, *folders_below(folder, 1)]
    has_manifest = any(is_extension(one) or manifest_name(one, "chromium") for one in places)
    has_generator = any(any(one.glob("manifest*.[jt]s")) for one in (folder, folder / "src"))
    is_for_browsers = {"@types/chrome", "webextension-polyfill"} & dependencies_of(folder).keys()
    return bool(framework_of(folder) or has_manifest or (has_generator and is_for_browsers))


def _has_extension_beside(folder: Path, packages: list[Path]) -> bool:
    """Whether the top is an extension's project itself, so that the packages below are only its companions."""
    if framework_of(folder) and all(top_of(one) == one for one in packages):
        return True
    others = (one for one in folders_below(folder, 1) if one not in packages and not is_named_as_output(one, folder))
    return any(map(is_extension, others))


def _has_been_built(project: Path, location: Location, family: Family) -> bool:
    """For a build that writes among the sources."""
    named = built_scripts(location, family)
    if any(file.exists() for file in named):
        return True
    # With a command for each browser, the scripts that are there may all be the other's.
    is_one_build = command_for(project, "chromium") == command_for(project, "firefox")
    return is_one_build and any(any(file.parent.glob("*.js")) for file in named)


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


def _shown_from(folder: Path, other: Path) -> str:
    return "" if other == folder else f"{os.path.relpath(other, folder)}/"
