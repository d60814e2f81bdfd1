"""Runs the user's Node and npm, or else conda-forge's, and only ever in our cache."""

import hashlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path

from engines import discover, posix
from engines.errors import MissingProgram, SetupFailed
from engines.scratch import Scratch
from orchestrator.build.compile import snippets
from orchestrator.build.withheld import without_keys

_TIMEOUT = 600
_OLDEST_NODE = 18
_INSTALL = ("install", "--ignore-scripts", "--no-audit", "--no-fund", "--no-bin-links", "--loglevel=error")
_NPM_PREFIX = re.compile(r"npm (error|ERR!)\s*(E?\d{3}\s+|notarget\s+|network\s+)?")
_NOISE = re.compile(r"(code|errno|syscall) |A complete log|$")


class InstallFailed(Exception):
    def __init__(self, output: str) -> None:
        lines = [_NPM_PREFIX.sub("", line.strip()) for line in output.splitlines()]
        cause = next((line for line in lines if not _NOISE.match(line)), "npm gave no reason")
        # A registry's address may hold a password.
        super().__init__(re.sub(r"//[^/\s]*@", "//", cause)[:300].rstrip("."))
        self.output = output


def _is_too_old(version: str, wanted: str) -> bool:
    """It fits no part of a range such as `^20.19.0 || >=22.12.0`, and a later Node would."""

    def numbers(text: str) -> list[int]:
        found = re.search(r"\d+(\.\d+)*", text)
        return [int(part) for part in found[0].split(".")] if found else []

    have, parts = numbers(version), [(part.strip(), numbers(part)) for part in wanted.split("||")]
    fits = any(have >= least and (part.startswith((">", "<")) or have[:1] == least[:1]) for part, least in parts)
    return not fits and any(have < least for part, least in parts if not part.startswith("<"))


class Npm:
    def __init__(self, env: Mapping[str, str], progress: Callable[[str], None]) -> None:
        self.env = without_keys(env)
        self._progress = progress

    @cached_property
    def node(self) -> Path:
        found = discover.status("node", self.env)
        if found.problem:
            self._install_node(self.env)
            found = discover.status("node", self.env)
        if found.path is None or int((found.version or "0").partition(".")[0]) < _OLDEST_NODE:
            return self._our_node(f"Node.js {found.version} is older than {_OLDEST_NODE}")
        return found.path

    def node_for(self, ranges: Sequence[str]) -> Path:
        """One that has npm, and is new enough for each of these `engines.node` ranges."""
        node = self._node_and_npm[0]
        version = discover.probe("node", node, self.env).version or "0"
        if wanted := next((one for one in ranges if _is_too_old(version, one)), None):
            return self._our_node(f"Node.js {version} is older than the {wanted} that is asked for")
        return node

    def tool(self, name: str) -> Path:
        """The folder of a compiler, the validator or corepack, at the version that js/package.json pins."""
        version = json.loads((snippets.FOLDER / "package.json").read_bytes())["dependencies"][name]
        # esbuild's program is an optional dependency; Sass's optional one is a watcher.
        flag = "--include=optional" if name == "esbuild" else "--omit=optional"
        try:
            folder = self.installed(f"{name} {version}", {"package.json": {"dependencies": {name: version}}}, flag)
        except InstallFailed as failure:
            raise SetupFailed(f"{name} {version} could not be set up ({failure}): check the network.") from failure
        return folder / name

    def installed(self, title: str, files: Mapping[str, object], flag: str = "--include=optional") -> Path:
        """The node_modules that these JSON files describe, installed once. Raises InstallFailed."""
        recipe = json.dumps([files, flag, os.uname().sysname, os.uname().machine], sort_keys=True)
        target = discover.cache_dir() / "packages" / hashlib.sha256(recipe.encode()).hexdigest()[:24]
        if not (target / "node_modules").is_dir():
            from engines.install.staging import locked, staged

            with locked(target, self._progress, "the same npm packages"):
                if not (target / "node_modules").is_dir():
                    self._progress(f"Installing {title}")
                    with staged(target) as stage:
                        self._fill(stage, files, flag)
        return (target / "node_modules").resolve()

    def _fill(self, stage: Path, files: Mapping[str, object], flag: str) -> None:
        for name, content in files.items():
            (stage / name).write_text(json.dumps(content))
        try:
            self._run(stage, flag)
        except InstallFailed as failure:
            if "ERESOLVE" not in failure.output:
                raise
            # Yarn, pnpm and many an .npmrc accept peers that disagree.
            self._run(stage, flag, "--legacy-peer-deps")
        (stage / "node_modules").mkdir(exist_ok=True)

    def _run(self, folder: Path, *flags: str) -> None:
        node, npm = self._node_and_npm
        # As variables, these also bind the npm that npm starts to prepare a dependency's git dependency.
        refuse = shutil.which("false", path=os.defpath) or os.devnull
        settings = {"ignore_scripts": "true", "git": refuse, "script_shell": refuse, "allow_git": "none"}
        env = {
            **{name: value for name, value in self.env.items() if name.lower()[len("npm_config_") :] not in settings},
            **{f"npm_config_{name}": value for name, value in {**settings, "update_notifier": "false"}.items()},
            "PATH": os.pathsep.join([str(node.parent), self.env.get("PATH", os.defpath)]),
        }
        with closing(Scratch()) as scratch, (scratch.folder / "log").open("w+", errors="replace") as log:
            child = subprocess.Popen(
                [npm, *_INSTALL, *flags],
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                **posix.OWN_GROUP,
            )
            scratch.adopt(child.pid)
            try:
                child.wait(_TIMEOUT)
            except subprocess.TimeoutExpired:
                raise InstallFailed(f"npm did not finish within {_TIMEOUT} s") from None
            if child.returncode:
                log.seek(0)
                raise InstallFailed(log.read())

    @cached_property
    def _node_and_npm(self) -> tuple[Path, Path]:
        beside = self.node.with_name("npm")
        if npm := beside if beside.is_file() else discover.which("npm", self.env):
            return self.node, npm
        ours = self._our_node(f"{self.node} comes without npm")
        return ours, ours.with_name("npm")

    def _our_node(self, reason: str) -> Path:
        variable = discover.PROGRAMS["node"].variable
        if self.env.get(variable):
            raise MissingProgram(f"{reason}: correct {variable}, or unset it.")
        if not discover.cached("node"):
            self._progress(f"{reason}.")
            self._install_node({**self.env, "PATH": ""})
        return discover.find("node", {})

    def _install_node(self, env: Mapping[str, str]) -> None:
        from engines.install import install

        install(["node"], env, system=False, progress=self._progress)
