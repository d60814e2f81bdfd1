"""`--build`: runs a project's own tools, and so its code. Only the user can ask for that."""

import os
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from engines.scratch import Scratch
from manifest_adapters.records import FAMILIES, Family
from orchestrator.build.compile.compiler import Compiler
from orchestrator.build.project.layout import (
    command_for,
    locate_in,
    output_location,
    project_in,
    source_location,
)
from orchestrator.build.project.location import Location, location_of, missing_script, runs_as_it_stands, scripts_named
from orchestrator.build.project.monorepo import installed_package, is_used_as_built, members_used_by
from orchestrator.build.project.outputs import best_for, source_times
from orchestrator.build.project.package_files import dependencies_of, package_json
from orchestrator.build.project.shell import ProjectShell
from orchestrator.build.project.written import Written
from orchestrator.build.source import read_source, write_tree
from orchestrator.errors import BuildError, NotBuilt
from orchestrator.text import shown
from orchestrator.workspace.build_table import read_build_table
from orchestrator.workspace.settings import Output


class OwnBuild:
    """Its copies of outputs, and the processes that its commands leave behind, last until it is closed.

    `root` is the folder that the user named. `project` is that, or the one package in it that is an extension.
    """

    def __init__(self, root: Path, env: Mapping[str, str], progress: Callable[[str], None]) -> None:
        self.root = root
        self.project = project_in(root)
        self._env = env
        self._progress = progress
        self._members_built_from: dict[Path, dict[Path, int]] = {}
        self._runs = 0

    @cached_property
    def _scratch(self) -> Scratch:
        return Scratch()

    @cached_property
    def shell(self) -> ProjectShell:
        return ProjectShell(self.project, self._env, self._progress, self._scratch)

    def close(self) -> None:
        if "_scratch" in vars(self):
            self._scratch.close()

    def run(self, families: Sequence[Family]) -> tuple[Output, ...]:
        """Empty for a project that has no build. Raises BuildError."""
        read_build_table(self.project)
        # Chromium's is last. If both write one folder, the build that stays there is one that can be adapted.
        in_order = sorted(families, key=lambda family: family == "chromium")
        commands = {family: command for family in in_order if (command := command_for(self.project, family))}
        if not commands:
            if _compiles_packages(self.project):
                self.prepare()
            self._progress(f"{shown(self.root)} has no build script, so it is taken as it stands.")
            return ()
        self.prepare()
        self._runs += 1
        # The outputs of the run before this one are still being read.
        shutil.rmtree(self._scratch.folder / str(self._runs - 2), ignore_errors=True)
        made: dict[Family, Output] = {}
        for command in dict.fromkeys(commands.values()):
            copies = {family: self._copy_of(output) for family, output in made.items()}
            written = Written(self.project)
            self.shell.run(command, self.project)
            written.look()
            made = {
                family: copies[family]
                if written.has_files_in(output.folder) or not location_of(output).manifest_file.exists()
                else output
                for family, output in made.items()
            }
            made |= {one: self._output_for(one, command, written) for one in commands if commands[one] == command}
        return tuple(made.values())

    def prepare(self) -> None:
        """Installs the packages, and builds those of the same workspace that the project imports in built form."""
        if self._lacks_packages():
            self._install()
        for member in filter(is_used_as_built, members_used_by(self.project)):
            if self._members_built_from.get(member) != source_times(member):
                self.shell.run(f"{self.shell.manager.name} run build", member)
                self._members_built_from[member] = source_times(member)

    def output_at(self, family: Family, location: Location) -> Output:
        name = output_location(self.root, self.project).shown_as + location.shown_as
        return Output(self.root, family, location.root, name, location.manifest, is_in_place=not location.project)

    def _install(self) -> None:
        """node_modules keeps the outcome as its time: zero for an install that failed, though it may look whole."""
        installed_at = 0.0
        try:
            self.shell.install()
            installed_at = time.time()
        finally:
            with suppress(OSError):
                os.utime(self.shell.manager.top / "node_modules", (installed_at, installed_at))

    def _lacks_packages(self) -> bool:
        manager = self.shell.manager
        if manager.has_plug_and_play:
            return True  # Yarn's own check of its cache is quick.
        needs = [(folder, name) for folder in {manager.top, self.project} for name in dependencies_of(folder)]
        if not all(installed_package(folder, name) for folder, name in needs):
            return True
        installed_at = _written_at(manager.top / "node_modules")
        return bool(needs) and (not installed_at or _written_at(manager.lock_file) > installed_at + 1)

    def _output_for(self, family: Family, command: str, written: Written) -> Output:
        source = source_location(self.project, family)
        is_named = family in read_build_table(self.project).output
        is_alone = sum(command_for(self.project, one) == command for one in FAMILIES) == 1
        top = source.manifest_file.parent if source else None
        if not is_named and (folder := written.folder_for(family, top, is_for_it_alone=is_alone)):
            return self.output_at(family, output_location(self.project.resolve(), folder))
        if source and not is_named and _is_built_in_place(written, source, family):
            return self.output_at(family, source)
        try:
            return self.output_at(family, locate_in(self.project, family, is_just_built=is_named))
        except NotBuilt:
            pass
        if not is_named and (unpacked := self._unpacked(family, written)):
            return unpacked
        if source and not is_named and _has_scripts_in(written, source):
            return self.output_at(family, source)  # Its report names the file that the build did not write.
        missing = missing_script(source, family) if source else None
        lack = f", and {shown(missing.relative_to(self.project))} is still missing" if missing else ""
        raise BuildError(
            "build-failed",
            f"`{shown(command)}` wrote no whole extension that we can find{lack}. "
            "Check the command, or name its folder as `output` under [build] in orchestrator.toml.",
        )

    def _unpacked(self, family: Family, written: Written) -> Output | None:
        """Some builds remove their folder once they have zipped it."""
        sources = {}
        for archive in written.archives():
            with suppress(BuildError):
                sources[archive] = read_source(archive)
        chosen = best_for(family, sources, self.project.resolve())
        if chosen is None:
            return None
        write_tree(sources[chosen].files, folder := self._place_for(family))
        return replace(self.output_at(family, output_location(self.project.resolve(), chosen)), folder=folder)

    def _copy_of(self, output: Output) -> Output:
        """The next command may write the other browser's build over this one."""
        copy = self._place_for(output.family)
        if output.is_in_place:
            with closing(Compiler(location_of(output), self._env, self._progress)) as compiler:
                compiled = compiler.compile()
                write_tree(compiled.files, copy)
            return Output(output.project, output.family, copy, compiled.source.prefix)
        if output.folder != copy:
            shutil.copytree(output.folder, copy, symlinks=True)
        return replace(output, folder=copy)

    def _place_for(self, family: Family) -> Path:
        return self._scratch.folder / str(self._runs) / family


def _compiles_packages(project: Path) -> bool:
    """Whether our own compiler may take packages into the extension. Those should be the locked versions."""
    source = source_location(project, "chromium")
    has_sources = source is not None and not runs_as_it_stands(source, "chromium")
    return has_sources or bool(package_json(project).get("dependencies"))


def _is_built_in_place(written: Written, source: Location, family: Family) -> bool:
    named = {file.resolve() for file in (source.manifest_file, *scripts_named(source, family))}
    return runs_as_it_stands(source, family) and not named.isdisjoint(written.files)


def _has_scripts_in(written: Written, source: Location) -> bool:
    top = source.manifest_file.parent.resolve()
    return any(file.is_relative_to(top) and file.suffix in (".js", ".mjs") for file in written.files)


def _written_at(path: Path | None) -> float:
    return path.stat().st_mtime if path and path.exists() else 0
