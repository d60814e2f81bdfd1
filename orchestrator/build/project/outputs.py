"""The folders that a project's build has written, and the manifests that it keeps for each browser."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from manifest_adapters.parse import parse_manifest
from manifest_adapters.records import FAMILIES, Family, Manifest, ManifestError
from manifest_adapters.shapes import as_object
from orchestrator.build.contents.git_ignores import GitIgnores
from orchestrator.build.listing import MANIFEST
from orchestrator.build.project.package_files import folders_below, folders_in, text_of
from orchestrator.workspace.exclusions import reason_for_name

OUTPUT_NAME = re.compile(r"\.output|out|(dist|build|distribution|release)([_.-].+)?")
_NAMES: Mapping[Family, tuple[str, ...]] = {
    "chromium": ("chrome", "chromium", "edge", "brave", "opera"),
    "firefox": ("firefox", "gecko", "ff"),
}
_OTHER_PRODUCTS = {"safari", "thunderbird"}
_FOR_DEVELOPMENT = {"dev", "development", "debug"}
_DEEPEST_OUTPUT = 4
# Outputs that were written within this time of each other come from one build.
_ONE_BUILD_SECONDS = 5
_SOURCE = re.compile(r"\.([cm]?[jt]sx?|vue|svelte|html?|s?css|sass|less|json)$")
# Type declarations reach no output, and some builds write them.
_NO_SOURCES = re.compile(r"tests?|e2e|docs?|coverage|reports?|\..*|package-lock\.json|.*\.d\.ts")


def built_folders(root: Path) -> list[Path]:
    """Those with a manifest, at most two folders deep in an output folder."""
    outputs = (child for child in folders_in(root) if OUTPUT_NAME.fullmatch(child.name))
    return [folder for output in outputs for folder in _extensions_in(output)]


def _extensions_in(output: Path) -> list[Path]:
    found: list[Path] = []
    level = [output]
    for _ in range(3):
        found += (folder for folder in level if os.path.lexists(folder / MANIFEST))
        level = [child for folder in level if folder not in found for child in folders_in(folder)]
    return found


def built_folders_below(root: Path) -> list[Path]:
    """Those further down, such as extensions/app/dist/chrome, or else those of any name that git ignores."""
    below = [one for one in folders_below(root, _DEEPEST_OUTPUT) if not is_named_as_output(one, root)]
    if named := [folder for one in below for folder in built_folders(one) if is_extension(folder)]:
        return named
    visible = [one.relative_to(root) for one in below if is_extension(one)]
    if not (visible := [one for one in visible if not any(part.startswith(".") for part in one.parts)]):
        return []
    ignores = GitIgnores(root)
    return [root / one for one in visible if ignores.covers(f"{one.as_posix()}/{MANIFEST}")]


def is_extension(folder: Path) -> bool:
    """Web apps and bundlers also write files that are named manifest.json."""
    return "manifest_version" in manifest_in(folder / MANIFEST)


def is_named_as_output(folder: Path, root: Path) -> bool:
    return any(map(OUTPUT_NAME.fullmatch, _parts_from(root, folder)))


def owners_of(folder: Path, root: Path) -> list[Family]:
    """The innermost name decides, so chrome-extension/dist/firefox is Firefox's."""
    for name in reversed(_parts_from(root, folder)):
        if owners := [one for one in FAMILIES if _words(name).intersection(_NAMES[one])]:
            return owners
    return []


def is_made_for_firefox(folder: Path) -> bool:
    manifest = manifest_in(folder / MANIFEST)
    background = as_object(manifest.get("background"))
    if "service_worker" in background or "minimum_chrome_version" in manifest:
        return False
    is_event_page = manifest.get("manifest_version") == 3 and bool(background.keys() & {"scripts", "page"})
    return is_event_page or bool(manifest.keys() & {"browser_specific_settings", "applications"})


def best_for(
    family: Family,
    folders: Iterable[Path],
    root: Path,
    *,
    for_development: bool = False,
    preferred: Collection[Path] = (),
) -> Path | None:
    """Its own, else one that names no browser. Firefox can also be given Chromium's, adapted.

    Among those that fit equally, it takes one of `preferred`, or with none of those the one that was built last.
    """
    ranked = []
    for folder in folders:
        words, owners = _words("/".join(_parts_from(root, folder))), owners_of(folder, root)
        if (owners == ["firefox"] and family == "chromium") or words & _OTHER_PRODUCTS:
            continue
        fit = 0 if family in owners else 2 if owners else 1
        name = min((rank for rank, name in enumerate(_NAMES[family]) if name in words), default=0)
        is_version_2 = manifest_in(folder / MANIFEST).get("manifest_version") == 2
        is_refused = is_version_2 and family == "chromium"
        is_for_other_use = bool(words & _FOR_DEVELOPMENT) != for_development
        is_passed_over = bool(preferred) and folder not in preferred
        ranked.append(((is_for_other_use, fit, is_passed_over, name, is_refused), is_version_2, len(words), folder))
    if not ranked:
        return None
    equals = [one[-1] for one in sorted(ranked) if one[0] == min(ranked)[0]]
    if preferred or len(equals) == 1:
        return equals[0]
    times = {folder: _built_at(folder) for folder in equals}
    return next(folder for folder in equals if times[folder] >= max(times.values()) - _ONE_BUILD_SECONDS * 10**9)


def family_folder(folder: Path, family: Family) -> Path | None:
    """None unless each family has a folder of its own there, as in .output/."""
    below = [child for child in folders_in(folder) if os.path.lexists(child / MANIFEST)]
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
    latest = max(sources, key=sources.__getitem__, default=None)
    return latest if latest and sources[latest] > _built_at(output) else None


def _built_at(output: Path) -> int:
    return max((info.st_mtime_ns for _, info in _sources_in(output)), default=0)


def _sources_in(folder: Path, *, is_top: bool = False) -> Iterator[tuple[Path, os.stat_result]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            is_output = entry.is_dir() and OUTPUT_NAME.fullmatch(entry.name) and (is_top or _extensions_in(Path(entry)))
            if is_output or _NO_SOURCES.fullmatch(entry.name) or reason_for_name(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _sources_in(Path(entry.path))
            elif _SOURCE.search(entry.name):
                yield Path(entry.path), entry.stat(follow_symlinks=False)


def _parts_from(root: Path, folder: Path) -> tuple[str, ...]:
    return Path(os.path.relpath(folder, root)).parts


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", name.lower()))
