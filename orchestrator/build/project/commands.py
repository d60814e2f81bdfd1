"""The command that builds a project, as its own files name it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from manifest_adapters.records import Family
from orchestrator.build.project.managers import manager_of
from orchestrator.build.project.monorepo import top_of
from orchestrator.build.project.package_files import dependencies_of, scripts_of, text_of
from orchestrator.workspace.build_table import usable_build_table

_BROWSER: Mapping[Family, str] = {
    "chromium": r"(chrome|chromium)([:_-]mv3)?",
    "firefox": r"(firefox|ff)([:_-]mv[23])?",
}
# By the framework's package. Its plain `build` script makes Chromium's alone.
_FRAMEWORKS: Mapping[str, Mapping[Family, str]] = {
    "wxt": {"chromium": "wxt build", "firefox": "wxt build --browser firefox"},
    "extension": {"chromium": "extension build --browser=chrome", "firefox": "extension build --browser=firefox"},
    "plasmo": {"chromium": "plasmo build", "firefox": "plasmo build --target=firefox-mv2"},
    "@crxjs/vite-plugin": {"chromium": "vite build"},
}
_INTERPRETERS = {".sh": "bash", ".js": "node", ".mjs": "node", ".cjs": "node", ".py": "python3"}
_SCRIPT_FOLDERS = (".", "scripts", "script", "tools", "bin")


def framework_of(project: Path) -> str | None:
    own, hoisted = dependencies_of(project), dependencies_of(top_of(project))
    return next((name for name in _FRAMEWORKS if name in own or (name in hoisted and _uses(project, name))), None)


def build_command(project: Path, family: Family) -> str | None:
    """That of the settings, package.json or the framework. For a shell, with the packages' programs on PATH."""
    if written := usable_build_table(project).command.get(family):
        return written
    scripts = scripts_of(project)
    if own := sorted(name for name in scripts if re.fullmatch(f"build[:_-]{_BROWSER[family]}", name)):
        return f"{manager_of(project).name} run {own[0]}"
    by_framework = _FRAMEWORKS.get(framework_of(project) or "", {})
    if family == "firefox" and family in by_framework:
        return by_framework[family]
    if "build" in scripts:
        return f"{manager_of(project).name} run build"
    # Firefox gets Chromium's build, adapted.
    return by_framework.get("chromium") or (build_command(project, "chromium") if family == "firefox" else None)


def script_command(project: Path, family: Family) -> str | None:
    """That of a script such as build.sh, or of a Makefile. Many of these only zip an extension that needs no build."""
    names = (f"build[_-]{_BROWSER[family]}", "build")
    files = [file for folder in _SCRIPT_FOLDERS for file in sorted((project / folder).glob("build*.*"))]
    for file in (file for name in names for file in files if re.fullmatch(name, file.stem)):
        if file.suffix in _INTERPRETERS and file.is_file():
            path = file.relative_to(project).as_posix()
            runs_itself = os.access(file, os.X_OK) and text_of(file).startswith("#!")
            return f"./{path}" if runs_itself else f"{_INTERPRETERS[file.suffix]} {path}"
    targets = re.findall(r"(?m)^([\w-]+) *:(?!=)", text_of(project / "Makefile"))
    for name in (f"(build[_-])?{_BROWSER[family]}", "build", "all", "dist"):
        if target := next((target for target in targets if re.fullmatch(name, target)), None):
            return f"make {target}"
    return script_command(project, "chromium") if family == "firefox" else None


def command_to_type(project: Path, command: str) -> str:
    """What the user would type in the project's folder, with the install if that is still to be done."""
    manager = manager_of(project)
    if any(command in commands.values() for commands in _FRAMEWORKS.values()):
        command = {"npm": "npx", "pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bunx"}[manager.name] + f" {command}"
    is_installed = (manager.top / "node_modules").is_dir() or manager.has_plug_and_play
    return (
        command if is_installed or not (project / "package.json").is_file() else f"{manager.name} install && {command}"
    )


def _uses(project: Path, framework: str) -> bool:
    """For a framework that the workspace's top installs for all of its members."""
    if framework == "@crxjs/vite-plugin":
        return any(framework in text_of(file) for file in project.glob("vite.config.*"))
    in_scripts = any(re.search(rf"(^|\s){framework} (build|dev)", str(one)) for one in scripts_of(project).values())
    return in_scripts or any(project.glob(f"{framework}.config.*"))
