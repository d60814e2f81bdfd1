"""The files from which someone else can rebuild the extension."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from manifest_adapters.records import FAMILIES
from orchestrator.build.blobs import Blob, Tree
from orchestrator.build.bundlers import own_bundler
from orchestrator.build.contents import doubtful
from orchestrator.build.contents.git_ignores import IGNORED, GitIgnores
from orchestrator.build.contents.own_files import GIVEN, given_in, own_files
from orchestrator.build.folders import list_whole
from orchestrator.build.listing import MANIFEST
from orchestrator.build.package import Build
from orchestrator.build.project.commands import build_command
from orchestrator.build.project.outputs import built_folders
from orchestrator.build.source import Source, locate, read_source
from orchestrator.errors import BuildError
from orchestrator.text import shown
from orchestrator.workspace import exclusions
from orchestrator.workspace.given_files import given_files
from orchestrator.workspace.package_patterns import EXCLUDED, PackagePatterns, read_package_patterns
from orchestrator.workspace.suite_names import IN_THE_SUITE, suite_names

BUILT = "the build wrote it"

_WRITTEN_BY_TOOLS = {".output", ".wxt", ".plasmo", ".parcel-cache", ".turbo", ".svelte-kit", "web-ext-artifacts"}
_WRITTEN_BY_TESTS = ("test-results/", "playwright-report/", ".nyc_output/")
_USUAL_OUTPUTS = ("dist", "out")
_MOST_NAMED = 5


@dataclass(frozen=True)
class SourceFiles:
    """Names count from the project's root. Each reason completes "left out because ..."."""

    files: Tree
    left_out: Mapping[str, str]
    notices: tuple[str, ...]
    patterns: PackagePatterns


def project_of(build: Build) -> Path | None:
    """The folder that the package was compiled from, by us or by the project's own bundler."""
    return build.source.root.resolve() if build.is_compiled else build.source.built_by


def project_files(root: Path) -> SourceFiles:
    """The whole project, wherever its manifest is, less what git ignores, what was built and what is private."""
    patterns, ignores = read_package_patterns(root), GitIgnores(root)
    outputs = tuple(_outputs(root, ignores))

    def reason_by_name(name: str) -> str | None:
        if patterns.includes(name) or (name.endswith("/") and patterns.includes_part_of(name[:-1])):
            return None
        if patterns.excludes(name):
            return EXCLUDED
        if name.startswith(_WRITTEN_BY_TESTS):
            return "a test run wrote it"
        is_built = name.startswith(outputs) or not _WRITTEN_BY_TOOLS.isdisjoint(name.split("/")[:-1])
        return BUILT if is_built else IGNORED if ignores.covers(name) else None

    listing = list_whole(root, keeps=patterns.includes_by_name, leaves_out=reason_by_name)
    blobs = {name: Blob.on_demand(read) for name, read in listing.readers.items()}
    extensions = list(_extensions(root))
    packaged = {blob.digest for source in extensions for blob in source.files.blobs.values()}
    left_out = {
        name: reason
        for name, reason in _doubts(root, blobs).items()
        if not (blobs[name].digest in packaged or patterns.includes_by_name(name))
    }
    files = Tree({name: blob for name, blob in blobs.items() if name not in left_out})
    notices = (*listing.notices, *_needed_and_ignored(root, extensions, ignores, files))
    return SourceFiles(files, {**listing.reasons, **left_out}, notices, patterns)


def _doubts(root: Path, blobs: Mapping[str, Blob]) -> dict[str, str]:
    suite = suite_names(root)
    given = given_files(root) | given_in(blobs) | suite.assets
    return {
        **{name: doubtful.ARCHIVE for name in blobs if _is_a_release(name)},
        **{name: GIVEN for name in blobs if name in given},
        **{name: IN_THE_SUITE for name in blobs if name in suite.named},
        **{name: doubtful.PRIVATE for name in blobs if exclusions.is_named_as_credentials(name)},
        **own_files(blobs),
    }


def _is_a_release(name: str) -> bool:
    """Other archives may be inputs of the build, as Yarn's cache is."""
    return name.lower().endswith((".xpi", ".crx")) or (name.lower().endswith(".zip") and not name.startswith(".yarn/"))


def _extensions(root: Path) -> Iterator[Source]:
    for family in FAMILIES:
        with suppress(BuildError):
            yield read_source(root, family)


def _has_a_build(root: Path) -> bool:
    return bool(own_bundler(root)) or any(build_command(root, family) for family in FAMILIES)


def _outputs(root: Path, ignores: GitIgnores) -> Iterator[str]:
    folders = []
    if _has_a_build(root):
        folders += [*built_folders(root), *(root / name for name in _USUAL_OUTPUTS)]
    for family in FAMILIES:
        with suppress(BuildError):
            location = locate(root, family)
            folders += [location.root] * (location.project is not None)
    for folder in folders:
        name = f"{os.path.relpath(folder, root)}/"
        if folder.is_dir() and name != "./" and not _has_own_manifest(folder, name, ignores):
            yield name


def _has_own_manifest(folder: Path, name: str, ignores: GitIgnores) -> bool:
    """Some projects keep a manifest and pages in dist/, and have git ignore only the scripts that are built into it."""
    scripts = (name + script.relative_to(folder).as_posix() for script in folder.rglob("*.js"))
    return (folder / MANIFEST).is_file() and not ignores.covers(name + MANIFEST) and any(map(ignores.covers, scripts))


def _needed_and_ignored(root: Path, extensions: list[Source], ignores: GitIgnores, files: Tree) -> Iterator[str]:
    needed = {source.prefix + name for source in extensions if not source.built_by for name in source.files}
    if _has_a_build(root):  # It is taken to write the ignored folders.
        needed = {name for name in needed if "/" not in name or not ignores.covers(name.rpartition("/")[0] + "/")}
    if lacking := sorted(name for name in needed if name not in files and ignores.covers(name)):
        named = ", ".join(map(shown, lacking[:_MOST_NAMED])) + ", and more" * (len(lacking) > _MOST_NAMED)
        yield (
            f"The package holds files that git ignores, so the source zip lacks them: {named}. "
            "Name under `include` any that no build writes."
        )
