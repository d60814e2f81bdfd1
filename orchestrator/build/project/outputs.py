"""The folders that a project's build has written, and the manifests that it keeps for each browser."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from manifest_adapters.parse import parse_manifest
from manifest_adapters.records import FAMILIES, Family, Manifest, ManifestError
from orchestrator.build.listing import MANIFEST
from orchestrator.build.project.commands import text_of
from orchestrator.workspace.exclusions import reason_for_name

OUTPUT_NAME = re.compile(r"\.output|out|(dist|build|distribution|release)([_.-].+)?")
_NAMES: Mapping[Family, tuple[str, ...]] = {
    "chromium": ("chrome", "chromium", "edge", "brave", "opera"),
    "firefox": ("firefox", "gecko", "ff"),
}
_OTHER_PRODUCTS = {"safari", "thunderbird"}
_FOR_DEVELOPMENT = {"dev", "development", "debug"}
_SOURCE = re.compile(r"\.([cm]?[jt]sx?|vue|svelte|html?|s?css|sass|less|json)$")
# Type declarations reach no output, and some builds write them.
_NO_SOURCES = re.compile(r"tests?|e2e|docs?|coverage|reports?|\..*|package-lock\.json|.*\.d\.ts")


def built_folders(root: Path) -> list[Path]:
    """Those with a manifest, at most two folders deep in an output folder."""
    found: list[Path] = []
    for output in (child for child in _folders_in(root) if OUTPUT_NAME.fullmatch(child.name)):
        level = [output]
        for _ in range(3):
            found += (folder for folder in level if os.path.lexists(folder / MANIFEST))
            level = [child for folder in level if folder not in found for child in _folders_in(folder)]
    return found


def best_for(family: Family, folders: Iterable[Path], root: Path, *, for_development: bool = False) -> Path | None:
    """Its own, else one that names no browser. Firefox can also be given Chromium's, adapted."""
    ranked = []
    for folder in folders:
        words = _words(str(folder.relative_to(root)))
        owners = [one for one in FAMILIES if words.intersection(_NAMES[one])]
        if (owners == ["firefox"] and family == "chromium") or words & _OTHER_PRODUCTS:
            continue
        fit = 0 if family in owners else 2 if owners else 1
        name = min((rank for rank, name in enumerate(_NAMES[family]) if name in words), default=0)
        is_version_2 = manifest_in(folder / MANIFEST).get("manifest_version") == 2
        ranked.append((bool(words & _FOR_DEVELOPMENT) != for_development, fit, name, is_version_2, len(words), folder))
    return min(ranked)[-1] if ranked else None


def family_folder(folder: Path, family: Family) -> Path | None:
    """None unless each family has a folder of its own there, as in .output/."""
    below = [child for child in _folders_in(folder) if os.path.lexists(child / MANIFEST)]
    own = {one: [child for child in below if _words(child.name).intersection(_NAMES[one])] for one in FAMILIES}
    chosen = {one: best_for(one, named, folder) for one, named in own.items()}
    return chosen[family] if len(set(chosen.values()) - {None}) == len(FAMILIES) else None


def manifest_name(folder: Path, family: Family) -> str | None:
    """That of a whole manifest, such as manifest.firefox.json. A part that a build merges into another is none."""
    named = [
        (rank, file.name)
        for file in folder.glob("*manifest*.json")
        for rank, name in enumerate(_NAMES[family][:2])
        if _words(file.stem) - {"v3", "mv3"} == {"manifest", name}
        and {"manifest_version", "name", "version"} <= manifest_in(file).keys()
    ]
    return min(named)[1] if named else None


def manifest_in(file: Path) -> Manifest:
    with suppress(ManifestError):
        return parse_manifest(text_of(file).encode()).data
    return {}


def source_times(root: Path) -> dict[Path, int]:
    """When each of the project's sources was last written."""
    return {path: info.st_mtime_ns for path, info in _sources_in(root, is_top=True)}


def newer_source(root: Path, output: Path) -> Path | None:
    """The latest source, if it was written after all of the output."""
    sources = {path: at for path, at in source_times(root).items() if not path.is_relative_to(output)}
    built = max((info.st_mtime_ns for _, info in _sources_in(output)), default=0)
    latest = max(sources, key=sources.__getitem__, default=None)
    return latest if latest and sources[latest] > built else None


def _sources_in(folder: Path, *, is_top: bool = False) -> Iterator[tuple[Path, os.stat_result]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            is_output = is_top and entry.is_dir() and OUTPUT_NAME.fullmatch(entry.name)
            if is_output or _NO_SOURCES.fullmatch(entry.name) or reason_for_name(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _sources_in(Path(entry.path))
            elif _SOURCE.search(entry.name):
                yield Path(entry.path), entry.stat(follow_symlinks=False)


def _folders_in(folder: Path) -> list[Path]:
    below = (child for child in folder.glob("*") if not reason_for_name(child.name))
    return sorted(child for child in below if child.is_dir() and not child.is_symlink())


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", name.lower()))
