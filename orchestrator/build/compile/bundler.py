"""Runs jobs in the sidecar, each only when something that went into it has changed."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from engines.errors import SetupFailed
from orchestrator.build.compile.jobs import Bundle, Job
from orchestrator.build.compile.npm import Npm
from orchestrator.build.compile.packages import NODE_MODULES, Packages, Stamps, stamps_of, still_hold
from orchestrator.build.compile.project import PUBLIC, Project, is_settings_file
from orchestrator.build.compile.replies import Replies, unresolved_in
from orchestrator.build.compile.settings import jsx_defaults
from orchestrator.build.compile.sidecar import TIMEOUT, Sidecar, SidecarDied
from orchestrator.build.project.monorepo import module_folders
from orchestrator.errors import BuildError


class Bundler:
    def __init__(self, npm: Npm, packages: Packages) -> None:
        self._npm = npm
        self._packages = packages
        self._sidecar: Sidecar | None = None
        self._tools: dict[str, str] = {}
        self._numbers = count()
        self._ids: dict[Job, int] = {}
        self._forgotten: list[int] = []
        self._bundles: dict[Job, Bundle] = {}
        self._project: Project | None = None
        self._layout: object = None
        self._installs: Stamps = {}

    def bundle(self, project: Project, job: Job, *, may_install: bool) -> Bundle:
        """Raises BuildError."""
        if project is not self._project:
            self._notice_layout(project)
        known = self._bundles.get(job)
        if known is None or not _is_fresh(known, project):
            self._bundles.pop(job, None)
            known = self._bundles[job] = self._build(project, job, may_install)
        return known

    def keep_only(self, jobs: set[Job]) -> None:
        for job in self._ids.keys() - jobs:
            self._forgotten.append(self._ids.pop(job))
            self._bundles.pop(job, None)

    def close(self) -> None:
        if self._sidecar:
            self._sidecar.close()
            self._sidecar = None

    def _notice_layout(self, project: Project) -> None:
        """A new file, a setting or an install can change what any import means."""
        layout = {path: is_settings_file(path) and blob.digest for path, blob in project.files.items()}
        if layout != self._layout or not still_hold(self._installs):
            self._bundles.clear()
            self._installs = install_stamps(project)
        self._project, self._layout = project, layout

    def _build(self, project: Project, job: Job, may_install: bool) -> Bundle:
        while True:
            folders = self._packages.folders(project)
            reply, mirror = self._ask(project, job, folders)
            if reply["needsSass"] and "sass" not in self._tools:
                self._tools["sass"] = str(self._npm.tool("sass"))
            elif not (may_install and self._packages.add(project, unresolved_in(reply))):
                members = {f"{NODE_MODULES}/{name}": one for name, one in self._packages.members(project).items()}
                return Replies(project, mirror, {**folders, **members}).bundle(job, reply)

    def _ask(self, project: Project, job: Job, folders: Mapping[str, Path], *, again: bool = True) -> tuple[Any, Path]:
        sidecar = self._running()
        sidecar.mirror.update(project, folders, self._packages.local(project))
        number = self._ids.setdefault(job, next(self._numbers))
        described = {
            "id": number,
            "entries": job.entries,
            "format": job.format,
            "inlineAssets": job.inline_assets,
            "root": str(sidecar.mirror.root),
            "output": str(sidecar.folder / "output" / str(number)),
            "urlRoots": [project.top, project.top + PUBLIC, PUBLIC, ""],
            "jsx": jsx_defaults(project),
        }
        forgotten, self._forgotten = self._forgotten, []
        try:
            return sidecar.ask({"tools": self._tools, "forget": forgotten, "job": described}), sidecar.mirror.root
        except SidecarDied as death:
            self.close()
            if again:
                return self._ask(project, job, folders, again=False)
            raise SetupFailed(f"The compiler stopped twice ({death}): run `orchestrator doctor`.") from None
        except TimeoutError:
            self.close()
            message = f"Compiling did not finish within {TIMEOUT} s: look for an endless loop in its Sass."
            raise BuildError("limit-exceeded", message, project.shown(job.entries[0])) from None
        except BaseException:
            self.close()  # Its late answer would be taken for the next job's.
            raise

    def _running(self) -> Sidecar:
        if self._sidecar is None or not self._sidecar.is_alive:
            self.close()
            self._tools = {"esbuild": str(self._npm.tool("esbuild"))}
            self._sidecar = Sidecar(self._npm.node, self._npm.env)
        return self._sidecar


def install_stamps(project: Project) -> Stamps:
    """What any package manager touches when it changes a project's own node_modules."""
    folders = {project.source.root / path for path in (*project.package_folders, project.home + NODE_MODULES)}
    folders.update(module_folders(project.source.root / project.home))
    return stamps_of(folder / name for folder in folders for name in ("", ".package-lock.json", ".modules.yaml"))


def _is_fresh(bundle: Bundle, project: Project) -> bool:
    files = project.files
    return all(files[path].digest == digest for path, digest in bundle.inputs.items()) and still_hold(bundle.stamps)
