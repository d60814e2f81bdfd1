"""Where a project's packages are: in its node_modules or its workspace's, or else installed in our cache."""

import json
import os
import posixpath
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from manifest_adapters.shapes import as_object
from orchestrator.build.blobs import Stamp, has_settled, stamp_of
from orchestrator.build.compile.npm import InstallFailed, Npm
from orchestrator.build.compile.project import LOCK_FILES, PACKAGE_FILE, Project
from orchestrator.build.compile.recipe import is_from_registry, is_package_name, package_of, recipe_for
from orchestrator.build.project.monorepo import members_used_by, top_of
from orchestrator.build.project.package_files import package_json
from orchestrator.errors import BuildError
from orchestrator.workspace import exclusions

NODE_MODULES = "node_modules"
INSTALL_FAILED = "install-failed"

# Where the mirror has the packages that a workspace keeps at its top.
_HOISTED = f"../../{NODE_MODULES}"
_RETRY_SECONDS = 5
_IN_PROJECT = re.compile(r"(?:file:|link:|(?=\./))(.+)")
_EXTENDS = re.compile(rb'"extends"\s*:\s*\[?\s*"([^".][^"]*)"')
_UNSETTLED: Stamp = (-1, -1, -1, -1)

Stamps = dict[str, Stamp | None]


def stamps_of(paths: Iterable[Path | str]) -> Stamps:
    """For files outside the walk. One that may still be changing gets a stamp that never holds."""
    now = time.time_ns()
    stamps = {str(path): _stamp(str(path)) for path in paths}
    return {path: _UNSETTLED if stamp and not has_settled(stamp, now) else stamp for path, stamp in stamps.items()}


def still_hold(stamps: Stamps) -> bool:
    return all(_stamp(path) == stamp for path, stamp in stamps.items())


def _stamp(path: str) -> Stamp | None:
    try:
        return stamp_of(os.stat(path))  # noqa: PTH116
    except OSError:
        return None


def reason_against(file: Path, inside: Path) -> str | None:
    """Why a file of a package may not be shipped."""
    for part in file.relative_to(inside).parts:
        if (reason := exclusions.reason_for_name(part)) in (exclusions.SECRETS, exclusions.PRIVATE_KEY):
            return reason
    is_key = file.name.lower().endswith(exclusions.KEY_SUFFIXES)
    return exclusions.PRIVATE_KEY if is_key and exclusions.is_private_key(file.name, [file.read_bytes()]) else None


def own_folders(project: Project) -> dict[str, Path]:
    """The real place of each node_modules that holds a package, by its path."""
    real = {path: (project.source.root / path).resolve() for path in project.package_folders}
    home = project.source.root / project.home
    if (top := top_of(home)) != home:
        is_filled = any((home / NODE_MODULES).glob("[!.]*"))
        real[_HOISTED if is_filled else project.home + NODE_MODULES] = (top / NODE_MODULES).resolve()
    # A link may lead to a shared node_modules, but must not turn any other folder into one.
    real = {path: folder for path, folder in real.items() if folder.name == NODE_MODULES}
    # pnpm may have nothing at the top but .pnpm/, to which the project's own links lead.
    return {path: folder for path, folder in real.items() if any(folder.glob("*" if path == _HOISTED else "[!.]*"))}


class Packages:
    """Installs all `dependencies`, and of the others only those that get imported: most are large tools."""

    def __init__(self, npm: Npm) -> None:
        self._npm = npm
        self._imported: set[str] = set()
        self._installed: tuple[object, Path] | None = None
        self._failed: tuple[object, float, BuildError] | None = None
        self._members: tuple[Project, dict[str, Path]] | None = None

    def folders(self, project: Project) -> Mapping[str, Path]:
        folders = own_folders(project)
        if project.home + NODE_MODULES not in folders and (wanted := self._wanted(project)):
            folders[project.home + NODE_MODULES] = self._install(project, wanted)
        return folders

    def local(self, project: Project) -> dict[str, str]:
        """The path of each package that is a folder of the project itself, or of its workspace."""
        specs = {name: _IN_PROJECT.fullmatch(spec) for name, spec in project.declared.items()}
        paths = {name: posixpath.normpath(project.home + spec[1]) for name, spec in specs.items() if spec}
        inside = {name: path for name, path in paths.items() if f"{path}/{PACKAGE_FILE}" in project.files}
        return {name: str(folder) for name, folder in self.members(project).items()} | inside

    def members(self, project: Project) -> dict[str, Path]:
        """The packages of its workspace that it depends on. A registry's package of the same name is another."""
        if self._members is None or self._members[0] is not project:
            used = {str(package_json(one)["name"]): one for one in members_used_by(project.source.root / project.home)}
            self._members = project, {name: one for name, one in used.items() if is_package_name(name)}
        return self._members[1]

    def add(self, project: Project, specifiers: Iterable[str]) -> bool:
        """Installs those of these packages that are declared and not yet there. False when there are none."""
        names = set(map(package_of, specifiers)).intersection(project.declared).difference(self._wanted(project))
        names -= self.members(project).keys()
        if not names or project.home + NODE_MODULES in own_folders(project):
            return False
        for name in sorted(names):
            if not is_from_registry(project.declared[name]):
                fault = "comes from git, a URL or another folder, which could run a program or read outside the project"
                raise _failure(
                    project, name, f"The package {name} {fault}: run `npm install` yourself, then try again."
                )
        self._install(project, self._wanted(project) | {name: project.declared[name] for name in names})
        self._imported |= names
        return True

    def _wanted(self, project: Project) -> dict[str, str]:
        package = project.read_json(PACKAGE_FILE)
        tsconfig = project.blob(f"{project.home}tsconfig.json")
        bases = [
            package_of(name.decode(errors="replace")) for name in _EXTENDS.findall(tsconfig.read() if tsconfig else b"")
        ]
        names = {*as_object(package.get("dependencies")), *bases, *self._imported} - self.members(project).keys()
        return {
            name: spec for name, spec in sorted(project.declared.items()) if name in names and is_from_registry(spec)
        }

    def _install(self, project: Project, wanted: Mapping[str, str]) -> Path:
        key = (
            wanted,
            [
                blob and blob.digest
                for name in (PACKAGE_FILE, *LOCK_FILES)
                for blob in [project.blob(project.home + name)]
            ],
        )
        if self._installed and self._installed[0] == key and self._installed[1].is_dir():
            return self._installed[1]
        # Each entry point and each browser would otherwise wait for the same failure.
        if self._failed and self._failed[0] == key and time.monotonic() < self._failed[1]:
            raise self._failed[2]
        lock = next(filter(None, map(project.read_json, LOCK_FILES)), None) or _workspaces_lock(project)
        try:
            folder = self._npm.installed(", ".join(wanted), recipe_for(project.read_json(PACKAGE_FILE), lock, wanted))
        except InstallFailed as failure:
            error = _explain(project, wanted, failure)
            self._failed = key, time.monotonic() + _RETRY_SECONDS, error
            raise error from None
        self._installed = key, folder
        return folder


def _workspaces_lock(project: Project) -> dict[str, object]:
    """The package-lock.json at the workspace's top, as the project would have it if it stood alone."""
    home = project.source.root / project.home
    if (top := top_of(home)) == home:
        return {}
    for name in LOCK_FILES:
        with suppress(OSError, ValueError, RecursionError):
            locked = as_object(as_object(json.loads((top / name).read_bytes())).get("packages"))
            own = f"{home.resolve().relative_to(top).as_posix()}/"
            nearer = {path.removeprefix(own): entry for path, entry in locked.items() if path.startswith(own)}
            return {"packages": {**locked, **nearer}}
    return {}


def _explain(project: Project, wanted: Mapping[str, str], failure: InstallFailed) -> BuildError:
    cause = str(failure).replace("%2f", "/").replace("%2F", "/")
    blamed = [name for name in wanted if re.search(rf"(?<![\w@.-]){re.escape(name)}(?![\w/.-])", cause)] or [*wanted]
    advice = "correct package.json, or run `npm install` yourself"
    return _failure(project, blamed[0], f"{', '.join(blamed)} could not be installed ({cause}): {advice}.")


def _failure(project: Project, name: str, message: str) -> BuildError:
    blob = project.blob(project.home + PACKAGE_FILE)
    before, found, _ = (blob.read() if blob else b"").partition(f'"{name}"'.encode())
    line = before.count(b"\n") + 1 if found else None
    return BuildError(INSTALL_FAILED, message, project.shown(project.home + PACKAGE_FILE), line)
