"""Recognises a project that has a bundler of its own, whose output is what ships."""

import re
from contextlib import suppress
from pathlib import Path

from orchestrator.build.family_folders import family_folders
from orchestrator.build.listing import MANIFEST
from orchestrator.text import shown

_CONFIG = re.compile(r"(wxt|vite|webpack|rollup|rolldown|rspack|rsbuild|craco|tsup|vue|svelte)(\.[\w-]+)*\.[cm]?[jt]s")
_BUILD_COMMAND = re.compile(
    r'"(?:build|zip|package|bundle|dist)[\w:.-]*"\s*:\s*"(?:[^"]*[\s&;])?'
    r"(wxt|plasmo|webpack|rollup|rspack|(?:vite|parcel|rsbuild|react-scripts|extension)(?= build))[\s\"]"
)
_VITE_BUILDS = re.compile(r"\bbuild\s*:|\bcrx\b|web-?extension", re.IGNORECASE)
_USUAL_OUTPUT = {"wxt": ".output", "plasmo": "build", "craco": "build", "react-scripts": "build"}
_OUTPUTS = (".output", "dist", "build", "out", "distribution")
_MOST_READ = 1 << 20


def own_bundler(root: Path) -> str | None:
    if command := _BUILD_COMMAND.search(_text(root / "package.json")):
        return command[1]
    for path in sorted(root.glob("*.*[jt]s")):
        config = _CONFIG.fullmatch(path.name)
        if config and (config[1] == "webpack" or ".config." in path.name) and not _is_for_tests(path):
            return config[1]
    return None


def built_folders(root: Path) -> list[Path]:
    found: list[Path] = []
    for output in (root / name for name in _OUTPUTS):
        if (output / MANIFEST).is_file() or family_folders(output):
            found.append(output)
        else:
            found += sorted(path.parent for path in output.glob(f"*/{MANIFEST}"))
    return found


def is_output(folder: Path) -> bool:
    """What another bundler wrote ships as it is, so compiling it would hide its faults."""
    folder = folder.resolve()
    return any(each.name in _OUTPUTS and own_bundler(each.parent) for each in (folder, folder.parent))


def advice_before_building(root: Path, bundler: str) -> str:
    usual = shown(root / _USUAL_OUTPUT.get(bundler, "dist"))
    return f"run the project's own build, then point at the folder that it writes (usually {usual})"


def _is_for_tests(config: Path) -> bool:
    """Vitest reads its settings from Vite's file."""
    text = _text(config)
    return ".test." in config.name or (
        config.name.startswith("vite.")
        and bool(re.search(r"vitest|\btest\s*:", text))
        and not _VITE_BUILDS.search(text)
    )


def _text(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():
            with path.open(encoding="utf-8", errors="replace") as file:
                return file.read(_MOST_READ)
    return ""
