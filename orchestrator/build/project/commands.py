"""The commands that install a project's packages and build it, as its own files name them."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from manifest_adapters.records import Family
from manifest_adapters.shapes import as_object
from orchestrator.workspace.build_table import usable_build_table

_LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_OWN_SCRIPT: Mapping[Family, str] = {
    "chromium": r"build[:_-](chrome|chromium)([:_-]mv3)?",
    "firefox": r"build[:_-](firefox|ff)([:_-]mv[23])?",
}
# By the framework's package. Its plain `build` script makes Chromium's alone.
_FRAMEWORKS: Mapping[str, Mapping[Family, str]] = {
    "wxt": {"chromium": "wxt build", "firefox": "wxt build --browser firefox"},
    "extension": {"chromium": "extension build --browser=chrome", "firefox": "extension build --browser=firefox"},
    "plasmo": {"chromium": "plasmo build", "firefox": "plasmo build --target=firefox-mv2"},
    "@crxjs/vite-plugin": {"chromium": "vite build"},
}
_MOST_READ = 1 << 20


@dataclass(frozen=True)
class Manager:
    """`version` is the one that package.json's `packageManager` pins."""

    name: str = "npm"
    lock_file: Path | None = None
    version: str | None = None

    @property
    def install(self) -> str:
        """It leaves the lock file as it is, and writes none."""
        if self.name == "npm":
            return "npm ci" if self.lock_file else "npm install --no-package-lock"
        if not self.lock_file:
            return f"{self.name} install"
        return "yarn install --immutable" if self.is_modern_yarn else f"{self.name} install --frozen-lockfile"

    @property
    def is_modern_yarn(self) -> bool:
        return self.name == "yarn" and bool(self.lock_file) and "__metadata:" in text_of(self.lock_file)[:1000]

    @property
    def package(self) -> str:
        """From which npm can run it, where it is not installed."""
        if self.is_modern_yarn:
            return f"@yarnpkg/cli-dist@{self.version or 'latest'}"
        return f"{self.name}@{self.version or ('1' if self.name == 'yarn' else 'latest')}"


def package_json(root: Path) -> Mapping[str, Any]:
    with suppress(ValueError, RecursionError):
        return as_object(json.loads(text_of(root / "package.json")))
    return {}


def dependencies_of(root: Path) -> list[str]:
    package = package_json(root)
    return [name for section in ("dependencies", "devDependencies") for name in as_object(package.get(section))]


def manager_of(root: Path) -> Manager:
    pinned = re.match(r"(npm|pnpm|yarn|bun)@([\d.]+)", str(package_json(root).get("packageManager")))
    locks = [(name, root / file) for file, name in _LOCK_FILES.items() if (root / file).is_file()]
    if pinned:
        return Manager(pinned[1], next((file for name, file in locks if name == pinned[1]), None), pinned[2])
    return Manager(*locks[0]) if locks else Manager()


def framework_of(root: Path) -> str | None:
    return next((name for name in _FRAMEWORKS if name in dependencies_of(root)), None)


def build_command(root: Path, family: Family) -> str | None:
    """For a shell, with the project's node_modules/.bin on PATH."""
    if written := usable_build_table(root).command.get(family):
        return written
    scripts, run = as_object(package_json(root).get("scripts")), f"{manager_of(root).name} run"
    own = sorted(name for name in scripts if re.fullmatch(_OWN_SCRIPT[family], name))
    if own:
        return f"{run} {own[0]}"
    by_framework = _FRAMEWORKS.get(framework_of(root) or "", {})
    if family == "firefox" and family in by_framework:
        return by_framework[family]
    if "build" in scripts:
        return f"{run} build"
    # Firefox gets Chromium's build, adapted.
    return by_framework.get("chromium") or (build_command(root, "chromium") if family == "firefox" else None)


def text_of(path: Path | None) -> str:
    with suppress(OSError):
        if path and path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(_MOST_READ)
    return ""
