"""Builds the source zip in an empty folder with a clean environment, as Mozilla's reviewers do."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from engines.scratch import Scratch
from orchestrator.build.builder import Builder
from orchestrator.build.package import Build
from orchestrator.build.project.managers import manager_of
from orchestrator.build.project.own_build import OwnBuild
from orchestrator.build.project.package_files import dependencies_of, text_of
from orchestrator.build.tree import write_tree
from orchestrator.errors import BuildError
from orchestrator.release.project import project_files

# What it takes to find programs and to reach the package registry.
_KEPT_VARIABLES = re.compile(
    r"PATH|HOME|USER|TMPDIR|LANG|LC_\w+|XDG_\w+|(HTTPS?|ALL|NO)_PROXY|\w*(SSL|CA)_?(CERT|BUNDLE)\w*"
    r"|(NPM_CONFIG|PNPM|YARN|COREPACK|BUN|VOLTA|NVM|FNM|ASDF|MISE)_\w+|ORCHESTRATOR_(NODE|CACHE|CONDA\w*)",
    re.IGNORECASE,
)
_ASSIGNMENT = re.compile(r"""^\s*(?:export\s+)?(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))""", re.MULTILINE)
_REGISTRY_UNREACHABLE = re.compile(r"\b(ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ECONNRESET|ETIMEDOUT|ENOSPC)\b")


@dataclass(frozen=True)
class Variable:
    """One that the author's build could read, and a reviewer's cannot. `file` is None for the environment."""

    name: str
    value: str = field(repr=False)
    file: str | None = None


@dataclass(frozen=True)
class Rebuild:
    """`files` is what came out, unless `failure` says why nothing did. The rest can explain either."""

    project: Path
    files: Mapping[str, bytes] = field(default_factory=dict)
    failure: str | None = None
    variables: tuple[Variable, ...] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    dependencies: frozenset[str] = frozenset()
    has_lock_file: bool = True

    @property
    def lacked_the_network(self) -> bool:
        return bool(_REGISTRY_UNREACHABLE.search(self.failure or ""))


def rebuild(build: Build, project: Path, env: Mapping[str, str], progress: Callable[[str], None]) -> Rebuild:
    sources, manager = project_files(project), manager_of(project)
    clean = {name: value for name, value in env.items() if _KEPT_VARIABLES.fullmatch(name)}
    folders = clean.get("PATH", os.defpath).split(os.pathsep)
    clean["PATH"] = os.pathsep.join(one for one in folders if "node_modules" not in Path(one).parts)
    unshipped = (file for file in sorted(project.glob(".env*")) if file.name not in sources.files)
    variables = [one for file in unshipped for one in _variables_in(file)]
    variables += (Variable(name, value) for name, value in env.items() if name not in clean)
    dependencies = frozenset(dependencies_of(project))
    has_lock = not dependencies or any(name == manager.lock_file.name for name in sources.files if manager.lock_file)
    known = Rebuild(project.resolve(), {}, None, tuple(variables), sources.left_out, dependencies, has_lock)
    progress("Building the source zip in an empty folder, as a reviewer would.")
    with closing(Scratch()) as scratch:
        # Some builds name their output after the folder.
        write_tree(sources.files, copy := scratch.folder.resolve() / project.resolve().name)
        try:
            with closing(OwnBuild(copy, clean, progress)) as own:
                outputs = own.run(["firefox"])
                with closing(Builder(copy, clean, progress, build.disabled_rules, lambda: outputs)) as builder:
                    return replace(known, files=dict(builder.build("firefox", build.adapting).files))
        except BuildError as error:
            return replace(known, failure=error.sentence.replace(f"{copy}/", ""))


def _variables_in(file: Path) -> Iterator[Variable]:
    for name, *values in _ASSIGNMENT.findall(text_of(file)):
        yield Variable(name, "".join(values).strip(), file.name)
