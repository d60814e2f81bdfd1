"""Recognises a project that has a bundler of its own, whose output is what ships."""

import re
from pathlib import Path

from orchestrator.build.project.outputs import OUTPUT_NAME
from orchestrator.build.project.package_files import text_of

_CONFIG = re.compile(r"(wxt|vite|webpack|rollup|rolldown|rspack|rsbuild|craco|tsup|vue|svelte)(\.[\w-]+)*\.[cm]?[jt]s")
_BUILD_COMMAND = re.compile(
    r'"(?:build|zip|package|bundle|dist)[\w:.-]*"\s*:\s*"(?:[^"]*[\s&;])?'
    r"(wxt|plasmo|webpack|rollup|rspack|(?:vite|parcel|rsbuild|react-scripts|extension)(?= build))[\s\"]"
)
_VITE_BUILDS = re.compile(r"\bbuild\s*:|\bcrx\b|web-?extension", re.IGNORECASE)


def own_bundler(root: Path) -> str | None:
    if command := _BUILD_COMMAND.search(text_of(root / "package.json")):
        return command[1]
    for path in sorted(root.glob("*.*[jt]s")):
        config = _CONFIG.fullmatch(path.name)
        if config and (config[1] == "webpack" or ".config." in path.name) and not _is_for_tests(path):
            return config[1]
    return None


def project_that_built(folder: Path) -> Path | None:
    """For an output that was named by itself. It ships as it is, since compiling it would hide its faults."""
    folder = folder.resolve()
    outputs = (each for each in (folder, folder.parent) if OUTPUT_NAME.fullmatch(each.name))
    return next((each.parent for each in outputs if own_bundler(each.parent)), None)


def _is_for_tests(config: Path) -> bool:
    """Vitest reads its settings from Vite's file."""
    text = text_of(config)
    return ".test." in config.name or (
        config.name.startswith("vite.")
        and bool(re.search(r"vitest|\btest\s*:", text))
        and not _VITE_BUILDS.search(text)
    )
