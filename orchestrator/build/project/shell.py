"""Runs a project's commands with the Node and the package manager that it asks for, and with none of our keys."""

import os
import re
import shlex
import subprocess
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from engines import discover, posix
from engines.scratch import Scratch
from manifest_adapters.shapes import as_object
from orchestrator.build.compile.npm import Npm
from orchestrator.build.project.managers import manager_of
from orchestrator.build.project.monorepo import installed_package, module_folders
from orchestrator.build.project.package_files import dependencies_of, package_json
from orchestrator.build.withheld import copies_of_keys
from orchestrator.errors import BuildError
from orchestrator.text import indent, printable, shown

_LINES_QUOTED = 25
_LONGEST_LINE = 500
_ANSWER_SECONDS = 600
_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
# These refuse an older Node before any package.json of theirs has been installed to say so.
_NODE_FOR = {"extension": ">=22.12"}
_NODE_FOR_COREPACK = ">=20.10"
_SETTINGS = {
    "NO_COLOR": "1",
    "npm_config_update_notifier": "false",
    # Nobody is there to answer a question.
    "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
    # corepack would otherwise write into package.json.
    "COREPACK_ENABLE_AUTO_PIN": "0",
}
# These test tools download a browser as they are installed. No build needs it, and offline the install would fail.
_DEFAULTS = {
    "PUPPETEER_SKIP_DOWNLOAD": "true",
    "PUPPETEER_SKIP_CHROMIUM_DOWNLOAD": "true",
    "CYPRESS_INSTALL_BINARY": "0",
}


class ProjectShell:
    """The processes that its commands leave behind last until `scratch` is closed."""

    def __init__(
        self, project: Path, env: Mapping[str, str], progress: Callable[[str], None], scratch: Scratch
    ) -> None:
        self.manager = manager_of(project)
        self._project = project
        self._progress = progress
        self._scratch = scratch
        self._npm = Npm(env, progress)
        if copies := copies_of_keys(env):
            progress(f"The build does not get {shown(', '.join(copies))}, where a model's or a store's key stands.")

    def install(self) -> None:
        # With NODE_ENV=production, the managers leave out the development packages that a build needs.
        before = "unset NODE_ENV;"
        if self.manager.name == "pnpm":  # It asks before it replaces a node_modules of another version's.
            before += " npm_config_confirm_modules_purge=false pnpm_config_confirm_modules_purge=false"
        self.run(f"{before} {self.manager.install}", self.manager.top, title=self.manager.install)

    def run(self, command: str, folder: Path, title: str | None = None) -> None:
        """Raises BuildError."""
        child = self.start(command, folder, title)
        assert child.stdin is not None
        child.stdin.close()
        last = self.follow(child)
        if status := child.wait():
            what = "Installing the project's packages" if title else "The project's build"
            raise _failure(f"{what} failed: {self._named(title or command, folder)} ended with status {status}.", last)

    def start(self, command: str, folder: Path, title: str | None = None) -> subprocess.Popen[str]:
        """In a process group of its own. The caller reads its output."""
        env = self._env(folder, self._manager_folders)
        self._progress(f"Running {self._named(title or command, folder)}")
        if self.manager.has_plug_and_play and not title and not command.startswith("yarn "):
            # Only Yarn knows where the packages and their programs are.
            command = shlex.join(["yarn", "exec", "sh", "-c", command])
        return self._spawn(["/bin/sh", "-c", command], folder, env, subprocess.STDOUT)

    def follow(self, child: subprocess.Popen[str]) -> list[str]:
        """Show its output until it ends, and return the last lines."""
        assert child.stdout is not None
        last: deque[str] = deque(maxlen=_LINES_QUOTED)
        for line in child.stdout:
            if text := _readable(line):
                last.append(text)
                self._progress(f"  | {text}")
        return list(last)

    def _named(self, command: str, folder: Path) -> str:
        elsewhere = os.path.relpath(folder.resolve(), self._project.resolve())
        return f"`{shown(command)}`" if elsewhere == "." else f"`{shown(command)}` in {shown(elsewhere)}"

    def _spawn(self, words: Sequence[str], folder: Path, env: Mapping[str, str], errors: int) -> subprocess.Popen[str]:
        # Some watchers end when their input does.
        child = subprocess.Popen(
            words,
            cwd=folder,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            errors="replace",
            **posix.OWN_GROUP,
        )
        self._scratch.adopt(child.pid)
        return child

    def _answer(self, command: str, folder: Path) -> str:
        """The last line that it prints. Raises BuildError."""
        child = self._spawn(["/bin/sh", "-c", command], folder, self._env(folder), subprocess.PIPE)
        try:
            said, errors = child.communicate(timeout=_ANSWER_SECONDS)
        except subprocess.TimeoutExpired:
            raise _failure(f"`{shown(command)}` did not end within {_ANSWER_SECONDS} s.", []) from None
        if child.returncode:
            last = list(filter(None, map(_readable, errors.splitlines())))[-_LINES_QUOTED:]
            raise _failure(f"`{shown(command)}` ended with status {child.returncode}.", last)
        return said.strip().rpartition("\n")[2]

    def _env(self, folder: Path, first: Sequence[Path] = ()) -> dict[str, str]:
        programs = [*first, *(modules / ".bin" for modules in module_folders(folder)), self._node().parent]
        path = os.pathsep.join([*map(str, programs), self._npm.env.get("PATH", os.defpath)])
        return {**_DEFAULTS, **self._npm.env, **_SETTINGS, "PATH": path}

    def _node(self, *more: str) -> Path:
        names = {**dependencies_of(self.manager.top), **dependencies_of(self._project)}
        packages = [self._project, self.manager.top, *(installed_package(self._project, name) for name in names)]
        ranges = [as_object(package_json(folder).get("engines")).get("node") for folder in packages if folder]
        ranges += [*map(_NODE_FOR.get, names), self.manager.node_needed, *more]
        return self._npm.node_for([one for one in ranges if isinstance(one, str)])

    @cached_property
    def _manager_folders(self) -> list[Path]:
        """For the front of PATH, so that a script which calls the manager gets the same one."""
        manager = self.manager
        if manager.name == "npm" or self._has_fitting_manager():
            return []
        wanted = f"{manager.name}@{manager.version or 'latest'}"
        self._progress(f"Getting {wanted.partition('+')[0]}")
        if manager.name == "bun":  # corepack does not know Bun.
            fetch = ["npm", "exec", "--yes", f"--package={wanted.partition('+')[0]}", "--call", "command -v bun"]
            return [Path(self._answer(shlex.join(fetch), self._scratch.folder)).parent]
        return [self._corepack_launcher(wanted).parent]

    def _has_fitting_manager(self) -> bool:
        name, top = self.manager.name, self.manager.top
        try:
            is_there = discover.which(name, self._env(top))
            return bool(is_there) and self.manager.accepts(self._answer(f"{name} --version", top))
        except BuildError:
            return False

    def _corepack_launcher(self, wanted: str) -> Path:
        """With our own corepack, since Node 25 and later come with none, and an old one has expired keys."""
        corepack = [self._node(_NODE_FOR_COREPACK), self._npm.tool("corepack") / "dist" / "corepack.js"]
        # corepack does not read npm's settings, so it would pass over the user's mirror.
        registry = self._npm.env.get("COREPACK_NPM_REGISTRY") or self._answer(
            "npm config get registry", self._scratch.folder
        )
        settings = [f"COREPACK_NPM_REGISTRY={registry.rstrip('/')}", "COREPACK_ENABLE_PROJECT_SPEC=0"]
        launcher = self._scratch.folder / "bin" / self.manager.name
        launcher.parent.mkdir(exist_ok=True)
        launcher.write_text(f'#!/bin/sh\nexec {shlex.join(["env", *settings, *map(str, corepack), wanted])} "$@"\n')
        launcher.chmod(0o700)
        return launcher


def _readable(line: str) -> str:
    return printable(_TERMINAL_CODE.sub("", line).rstrip())[:_LONGEST_LINE]


def _failure(message: str, last_lines: Sequence[str]) -> BuildError:
    said = "\n".join([" Its last lines:", *map(indent, last_lines)]) if last_lines else ""
    return BuildError("build-failed", message + said)
