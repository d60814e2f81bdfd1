"""A workspace made from a template, driven by whole `orchestrator` processes as a user drives it."""

import itertools
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from benchmark.timing import Measure, timed
from orchestrator.build.builder import Builder
from orchestrator.build.functions import authors_functions

_PROGRAM = Path(sys.executable).with_name("orchestrator")
_FILES_IN_A_FOLDER = 100


class Project:
    def __init__(self, folder: Path, template: str = "counter", files: int = 0) -> None:
        self.folder = folder
        self._editions = itertools.count()
        folder.mkdir()
        self.run("template", template)
        for number in range(files):
            path = folder / "library" / str(number // _FILES_IN_A_FOLDER) / f"module-{number}.js"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"export const value = {number};\n")
        # Keeps the watcher out of it, so that `build` does all the work that is timed.
        (folder / "orchestrator.toml").write_text("debounce = 600\ndebounce_burst = 600\n")

    def run(self, *arguments: str) -> Any:
        """Anything but exit status 0 ends the benchmark: a FAIL may be quick for the wrong reason."""
        done = subprocess.run([_PROGRAM, "-C", self.folder, *arguments, "--json"], capture_output=True, check=True)
        return json.loads(done.stdout)

    def add_bundle(self, megabytes: int) -> None:
        """One minified line, in which each function comes from its own line of one source."""
        function = f"var f=function(a){{return {'a+' * 60}1}};"
        count = megabytes * 1_000_000 // len(function)
        (self.folder / "bundle.js").write_text(function * count)
        mappings = "MAAA" + (",YAAA" + ",EAAE" * 20 + ",gGACxC") * count
        source_map = {"version": 3, "sources": ["source.js"], "sourcesContent": ["//" * count], "mappings": mappings}
        (self.folder / "bundle.js.map").write_text(json.dumps(source_map))

    def counting_functions(self) -> Measure:
        def count() -> float:
            with closing(Builder(self.folder, {})) as builder:
                build = builder.build("chromium", None)
                return timed(lambda: authors_functions(build))

        return count

    def command(self, *arguments: str) -> Measure:
        return lambda: timed(lambda: self.run(*arguments))

    @contextmanager
    def previewing(self, engine: str = "both") -> Iterator[None]:
        try:
            self.run("preview-text", "--engine", engine)
            yield
        finally:
            self.run("stop")

    def edit(self) -> str:
        """Change the worker, and return what it now logs first."""
        worker, edition = self.folder / "background.js", f"edition {next(self._editions)}"
        worker.write_text(f"console.log({edition!r});\n" + worker.read_text().partition("\n")[2])
        return edition

    def reloading(self, engine: str) -> Measure:
        """From a write, through `build`, until the edited worker's first line has run."""

        def measure() -> float:
            began, edition = time.time(), self.edit()
            self.run("build", "--engine", engine)
            rows = self.run("preview-logs", "--engine", engine)["engines"][engine]["entries"]
            return float(next(row["timestamp"] for row in rows if row["text"] == edition)) - began

        return measure

    def own_megabytes(self) -> float:
        """Resident memory of the preview and of the Python processes that it has started."""
        return _megabytes_of(self._preview())

    def idle_seconds(self, seconds: float) -> float:
        """Processor time that the preview, its drivers and its browsers use in that time, once they are at rest."""
        time.sleep(seconds)
        processes = [self._preview(), *self._preview().children(recursive=True)]
        before = [sum(one.cpu_times()[:2]) for one in processes]
        time.sleep(seconds)
        return sum(
            sum(one.cpu_times()[:2]) - was for one, was in zip(processes, before, strict=True) if one.is_running()
        )

    def _preview(self) -> psutil.Process:
        return psutil.Process(json.loads((self.folder / ".orchestrator" / "preview.json").read_text())["pid"])

    def peak_megabytes(self, *arguments: str) -> float:
        """The same for one command, read five times a second."""
        command = psutil.Popen([str(_PROGRAM), "-C", str(self.folder), *arguments], stdout=subprocess.DEVNULL)
        peak = 0.0
        while command.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, _megabytes_of(command))
            time.sleep(0.2)
        return peak


def _megabytes_of(process: psutil.Process) -> float:
    ours = [one for one in (process, *process.children(recursive=True)) if one.exe() == process.exe()]
    return sum(one.memory_info().rss for one in ours) / 1e6
