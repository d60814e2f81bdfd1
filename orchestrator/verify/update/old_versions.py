"""Which of the old packages that `--from` names each browser updates from."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from manifest_adapters.parse import parse_manifest
from manifest_adapters.records import FAMILIES, MANIFEST_FILE, Family, Manifest, ManifestError
from manifest_adapters.shapes import as_object
from orchestrator.build.archives import SUFFIXES
from orchestrator.build.source import read_source
from orchestrator.errors import BuildError, UsageError
from orchestrator.harness.updating import gecko_id

# Best first: a package for Edge serves Chromium only where there is none for Chrome.
_NAMES: Mapping[Family, tuple[str, ...]] = {
    "chromium": ("crx", "chrome", "chromium", "edge", "brave", "opera"),
    "firefox": ("xpi", "firefox", "gecko", "ff", "amo", "mozilla"),
}
_FOR_NEITHER = {"source", "sources", "src", "safari", "thunderbird"}


@dataclass(frozen=True)
class _Package:
    written: str
    path: Path
    is_named: bool
    """The user named it, and not only its folder."""


def old_versions(
    given: Sequence[tuple[str, Path]], families: Collection[Family], flag: str = "--from"
) -> dict[Family, Path]:
    """`given` pairs each path as the user wrote it with where it is. A lone package serves every browser."""
    packages = list({one.path: one for written, path in given for one in _packages_at(written, path)}.values())
    if len(packages) == 1:
        return dict.fromkeys(families, packages[0].path)
    best = {family: _best_for(family, packages) for family in FAMILIES}
    for family in families:
        if not best[family]:
            raise UsageError("bad-arguments", f"{flag} finds no extension among {_listed(packages)}.")
        if len(best[family]) > 1:
            message = f"{flag} has several old versions for {family.title()}: {_listed(best[family])}. Give one."
            raise UsageError("bad-arguments", message)
    if unused := [one for one in packages if one.is_named and not any(one in taken for taken in best.values())]:
        raise UsageError("bad-arguments", f"No browser would take {_listed(unused)}: give one --from for each browser.")
    return {family: best[family][0].path for family in families}


def _packages_at(written: str, path: Path) -> list[_Package]:
    archives = sorted(one for one in path.glob("[!.]*") if one.suffix.lower() in SUFFIXES and one.is_file())
    if archives and not _is_a_project(path):
        return [_Package(str(Path(written, one.name)), one, is_named=False) for one in archives]
    return [_Package(written, path, is_named=True)]


def _is_a_project(folder: Path) -> bool:
    try:
        read_source(folder)
    except BuildError as error:
        return error.code != "no-manifest"
    return True


def _best_for(family: Family, packages: Sequence[_Package]) -> list[_Package]:
    fits = {}
    for package in packages:
        with suppress(BuildError, ManifestError):
            manifest = parse_manifest(read_source(package.path, family).files[MANIFEST_FILE]).data
            fits[package] = _fit(family, package.path.name, manifest)
    return [package for package, fit in fits.items() if fit == max(fits.values())]


def _fit(family: Family, name: str, manifest: Manifest) -> tuple[int, ...]:
    """Greater is better. What the manifest rules out counts before the name, and what it only suggests after."""
    words = set(re.findall(r"[a-z]+", name.lower()))
    background = as_object(manifest.get("background"))
    has_worker, has_page = "service_worker" in background, bool({"scripts", "page"} & background.keys())
    needs = {
        "chromium": has_worker and not has_page,
        "firefox": manifest.get("manifest_version") == 2 or (has_page and not has_worker),
    }
    named = {one: bool(words.intersection(_NAMES[one])) for one in FAMILIES}
    suggests = {
        "chromium": bool({"key", "minimum_chrome_version"} & manifest.keys()),
        "firefox": bool(gecko_id(manifest)),
    }
    other = next(one for one in FAMILIES if one != family)
    name_rank = next((rank for rank, word in enumerate(_NAMES[family]) if word in words), 0)
    return (
        not words & _FOR_NEITHER,
        *(signs[family] - signs[other] for signs in (needs, named, suggests)),
        -name_rank,
    )


def _listed(packages: Sequence[_Package]) -> str:
    return ", ".join(one.written for one in packages)
