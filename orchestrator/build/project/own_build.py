"""`--build`: runs a project's own tools, and so its code. Only the user can ask for that."""

import os
import re
import shlex
import shutil
import subprocess
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from engines import discover, posix
from engines.scratch import Scratch
from manifest_adapters.records import Family
from manifest_adapters.shapes import as_object
from orchestrator.build.compile.npm import Npm
from orchestrator.build.listing import MANIFEST
from orchestrator.build.project.commands import build_command, dependencies_of, manager_of, package_json
from orchestrator.build.project.layout import locate_in
from orchestrator.errors import BuildError
from orchestrator.text import indent, printable, shown
from orchestrator.workspace.build_table import read_build_table
from orchestrator.workspace.settings import Output

_LINES_QUOTED = 25
_LONGEST_LINE = 500
_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
# These refuse an older Node before any package.json of theirs has been installed to say so.
_NODE_FOR = {"extension": ">=22.12"}
_STORES_SECRETS = re.compile(r"ORCHESTRATOR_(AMO|CWS)_")


class OwnBuild:
    """Its copies of outputs, and the processes that its commands leave behind, last until it is closed."""

    def __init__(self, root: Path, env: Mapping[str, str], progress: Callable[[str], None]) -> None:
        self._root = root
        self._env = {name: value for name, value in env.items() if not _STORES_SECRETS.match(name)}
        self._progress = progress
        self._npm = Npm(self._env, progress)
        self._manager = manager_of(root)
        self._copies = 0

    @cached_property
    def _scratch(self) -> Scratch:
        return Scratch()

    def close(self) -> None:
        if "_scratch" in vars(self):
            self._scratch.close()

    def run(self, families: Sequence[Family]) -> tuple[Output, ...]:
        """Empty for a project that has no build, or that builds in place. Raises BuildError."""
        read_build_table(self._root)
        commands = {family: command for family in families if (command := build_command(self._root, family))}
        if not commands:
            self._progress(f"{shown(self._root)} has no build script, so it is taken as it stands.")
            return ()
        self.install()
        made: list[Output] = []
        for command in dict.fromkeys(commands.values()):
            kept = {output: self._copy_of(output) for output in made}
            self._run(command, "The project's build")
            fresh = [self._output_for(family, command) for family in commands if commands[family] == command]
            folders = {output.folder for output in fresh if output}
            made = [kept[one] if one.folder in folders or not (one.folder / MANIFEST).exists() else one for one in made]
            made += filter(None, fresh)
        return tuple(made)

    def install(self) -> None:
        modules, lock = self._root / "node_modules", self._manager.lock_file
        if dependencies_of(self._root) and not (self._root / ".pnp.cjs").exists():
            is_whole = all((modules / name).exists() for name in dependencies_of(self._root))
            if not is_whole or (lock and lock.stat().st_mtime > modules.stat().st_mtime + 1):
                self._run(self._manager.install, "Installing the project's packages")

    def start(self, command: str) -> subprocess.Popen[str]:
        """In a group of its own, which ends when this is closed. The caller reads its output."""
        self._progress(f"Running `{shown(command)}`")
        node, manager = self._node(), self._manager
        folders = [str(self._root / "node_modules" / ".bin"), str(node.parent), self._env.get("PATH", os.defpath)]
        env = {**self._env, "PATH": os.pathsep.join(folders), "NO_COLOR": "1", "npm_config_update_notifier": "false"}
        if manager.name != "npm" and not discover.which(manager.name, env):
            command = shlex.join(["npm", "exec", "--yes", f"--package={manager.package}", "--call", command])
        # Some watchers end when their input does.
        child = subprocess.Popen(
            ["/bin/sh", "-c", command],
            cwd=self._root,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            **posix.OWN_GROUP,
        )
        self._scratch.adopt(child.pid)
        return child

    def follow(self, child: subprocess.Popen[str]) -> list[str]:
        """Show its output until it ends, and return the last lines."""
        assert child.stdout is not None
        last: deque[str] = deque(maxlen=_LINES_QUOTED)
        for line in child.stdout:
            if text := printable(_TERMINAL_CODE.sub("", line).rstrip())[:_LONGEST_LINE]:
                last.append(text)
                self._progress(f"  | {text}")
        return list(last)

    def _run(self, command: str, what: str) -> None:
        child = self.start(command)
        assert child.stdin is not None
        child.stdin.close()
        last = self.follow(child)
        if status := child.wait():
            said = "\n".join([" Its last lines:", *map(indent, last)]) if last else ""
            raise BuildError("build-failed", f"{what} failed: `{shown(command)}` ended with status {status}.{said}")

    def _output_for(self, family: Family, command: str) -> Output | None:
        try:
            location = locate_in(self._root, family)
        except BuildError as error:
            advice = "Name its folder as `output` under [build] in orchestrator.toml."
            raise BuildError(
                "build-failed", f"`{shown(command)}` wrote no whole extension that we can find. {advice}"
            ) from error
        return Output(self._root, family, location.root, location.shown_as) if location.project else None

    def _copy_of(self, output: Output) -> Output:
        """The next command may write the other browser's build into the same folder."""
        self._copies += 1
        shutil.rmtree(self._scratch.folder / str(self._copies - 2), ignore_errors=True)
        copy = shutil.copytree(output.folder, self._scratch.folder / str(self._copies), symlinks=True)
        return Output(output.project, output.family, copy, output.name)

    def _node(self) -> Path:
        packages = [self._root, *(self._root / "node_modules" / name for name in dependencies_of(self._root))]
        ranges = [as_object(package_json(folder).get("engines")).get("node") for folder in packages]
        ranges += map(_NODE_FOR.get, dependencies_of(self._root))
        return self._npm.node_for([one for one in ranges if isinstance(one, str)])
