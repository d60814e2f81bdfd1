"""The npm, pnpm, Yarn or Bun workspace that a project belongs to, and the packages beside it there."""

import re
import stat
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from manifest_adapters.shapes import as_object
from orchestrator.build.project.package_files import (
    PACKAGE_FILE,
    dependencies_of,
    folders_below,
    package_json,
    scripts_of,
)

PNPM_WORKSPACE = "pnpm-workspace.yaml"
LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}

_DEEPEST_MEMBER = 4
_SOURCE_ENTRY = re.compile(r"(\./)?src/.*|.*(?<!\.d)\.([cm]?ts|[jt]sx|vue|svelte)|(\./)?package\.json")


def top_of(project: Path) -> Path:
    """The folder in which its packages are installed: its workspace's top, or else the project itself."""
    real = project.resolve()
    if not (real / PACKAGE_FILE).is_file() or (real / PNPM_WORKSPACE).is_file():
        return project
    # Anybody may have put a workspace's file into a folder that all users share, such as /tmp.
    for above in takewhile(lambda folder: not folder.stat().st_mode & stat.S_ISVTX, real.parents):
        if (above / PNPM_WORKSPACE).is_file():
            return project if _stands_apart(real) else above
        if _lists_as_member(above, real):
            return above
    return project


def module_folders(project: Path) -> list[Path]:
    """Each node_modules in which Node looks for the project's packages, as far as the top. The nearest is first."""
    real, top = project.resolve(), top_of(project).resolve()
    return [folder / "node_modules" for folder in (real, *real.parents) if folder.is_relative_to(top)]


def installed_package(project: Path, name: str) -> Path | None:
    return next((folder / name for folder in module_folders(project) if (folder / name).exists()), None)


def members_used_by(project: Path) -> list[Path]:
    """The workspace's packages that it depends on, each after those that it depends on in turn."""
    top = top_of(project)
    if top == project:
        return []
    folders = folders_below(top, _DEEPEST_MEMBER, with_samples=True)
    members = [(package_json(folder).get("name"), folder) for folder in folders]
    seen = {project.resolve()}

    def used_by(user: Path) -> Iterator[Path]:
        for name in dependencies_of(user):
            installed = installed_package(user, name)
            for member in (folder for its_name, folder in members if its_name == name):
                # Yarn's Plug'n'Play makes no links.
                if member not in seen and (installed is None or installed.resolve() == member):
                    seen.add(member)
                    yield from used_by(member)
                    yield member

    return list(used_by(project))


def is_used_as_built(member: Path) -> bool:
    """Whether those who import it get what its `build` script writes, and not its sources."""
    package = package_json(member)
    entries = list(_texts_in([package.get(key) for key in ("main", "module", "exports", "bin")]))
    return "build" in scripts_of(member) and not (entries and all(map(_SOURCE_ENTRY.fullmatch, entries)))


def _stands_apart(project: Path) -> bool:
    """pnpm takes every folder below its workspace file for a part of it, but one with its own lock file is none."""
    uses_workspace = any(one.startswith(("workspace:", "catalog:")) for one in dependencies_of(project).values())
    return not uses_workspace and any((project / name).is_file() for name in LOCK_FILES)


def _lists_as_member(top: Path, project: Path) -> bool:
    listed = package_json(top).get("workspaces")
    patterns = list(_texts_in(as_object(listed).get("packages") if isinstance(listed, dict) else listed))
    if not patterns:
        return False
    from pathspec import GitIgnoreSpec

    # With the file's name at its end, a pattern matches a member and not the folders inside that member.
    lines = [re.sub(r"^(!?)(\./)?(.*?)/?$", rf"\1/\3/{PACKAGE_FILE}", pattern) for pattern in patterns]
    try:
        return GitIgnoreSpec.from_lines(lines).match_file(project.relative_to(top) / PACKAGE_FILE)
    except ValueError:
        return False


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
