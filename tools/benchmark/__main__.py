"""Prints a Markdown table. Arguments name the parts to run; the default is all.

`phases` and `pace` take real extensions, and run alone.
"""

import os
import platform
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmark import baselines, code_tab, pace, phases
from benchmark.project import Project
from benchmark.recordings import loading, write_recording
from benchmark.timing import medians
from engines.families import FAMILIES

FEW, MANY = 3, 30
WARM_RELOADS, RELOADS = 50, 500
IDLE_SECONDS = 30
STORES_VOLATILE_STATE = """
chrome.tabs.query({}, ([tab]) => chrome.storage.local.set({ [`tab-${tab.id}`]: Date.now(), id: Math.random() }));
"""


@dataclass(frozen=True)
class Row:
    work: str
    figure: float
    against: str
    baseline: float
    target: float | None = None
    unit: str = "s"

    def __str__(self) -> str:
        ratio, digits = self.figure / self.baseline, 2 if self.unit == "s" else 0
        figure, baseline = (f"{value:.{digits}f} {self.unit}" for value in (self.figure, self.baseline))
        target = f"{self.target:g}{', missed' * (ratio > self.target)}" if self.target else ""
        return f"| {self.work} | {figure} | {self.against}, {baseline} | {ratio:.2f} | {target} |"


def verdicts(scratch: Path) -> Iterator[Row]:
    project = Project(scratch / "counter")
    volatile = Project(scratch / "volatile")
    with (volatile.folder / "background.js").open("a") as background:
        background.write(STORES_VOLATILE_STATE)
    bare, cold, compared = medians(baselines.launching(scratch), project.command("verify"), volatile.command("verify"))
    yield Row("`verify`, no browser running", cold, "Bare launch", bare, 1.3)
    yield Row("`verify` with volatile state", compared, "With none", cold, 2.5)
    few, many = medians(*(project.command("verify", *["."] * count) for count in (FEW, MANY)), runs=3)
    yield Row("Each further extension", (many - few) / (MANY - FEW), "Bare launch", bare, 0.3)
    yield Row(f"`verify` of {MANY} extensions", many, f"Of {FEW}", few, 10)
    with project.previewing():
        yield Row("`preview-verify`", medians(project.command("preview-verify"))[0], "Bare launch", bare, 0.2)
        for words in ("preview-open popup", "preview-click #add", "preview-describe", "preview-errors"):
            yield Row(f"`{words}`", medians(project.command(*words.split()))[0], "Bare launch", bare)


def exploring(scratch: Path) -> Iterator[Row]:
    project = Project(scratch / "options", "options")
    commands = project.command("verify"), project.command("verify", "--explore"), project.command("review")
    plain, explored, reviewed = medians(*commands, runs=3)
    yield Row("`verify --explore` with all checks, options template", explored, "Plain `verify`", plain, 5)
    yield Row("`review`, options template", reviewed, "`verify --explore`", explored, 1.5)
    yield Row(
        "Our processes' peak memory while exploring",
        project.peak_megabytes("verify", "--explore"),
        "The limit",
        250,
        1,
        "MB",
    )


def tab(scratch: Path) -> Iterator[Row]:
    project = Project(scratch / "counter")
    with project.previewing():
        project.run("preview-open", "popup")
        (command,) = medians(project.command("preview-click", "#add"))
        with code_tab.opened(project) as opened:
            (click,) = medians(opened.click)
            yield Row("A click in the Code tab, until both pictures show it", click, "`preview-click`", command, 2)
            yield Row(
                "Processor time of an idle Code tab", project.idle_seconds(IDLE_SECONDS), "The time", IDLE_SECONDS
            )


def reloads(scratch: Path) -> Iterator[Row]:
    project = Project(scratch / "counter")
    for engine in FAMILIES:
        with baselines.web_ext_reloading(engine, scratch) as web_ext:
            (theirs,) = medians(web_ext)
        with project.previewing(engine):
            (ours,) = medians(project.reloading(engine))
        yield Row(f"`build` until the worker runs, {engine.title()}", ours, "web-ext's reload", theirs, 0.5)


def lint(scratch: Path) -> Iterator[Row]:
    project = Project(scratch / "counter")
    ours, theirs = medians(project.command("lint"), baselines.web_ext_linting(project.folder))
    yield Row("`lint`", ours, "`web-ext lint`", theirs, 0.3)


def files(scratch: Path) -> Iterator[Row]:
    small, large = (Project(scratch / str(count), files=count) for count in (300, 3000))
    for command in ("verify", "lint"):
        before, after = medians(small.command(command), large.command(command), runs=3)
        yield Row(f"`{command}` of 3,000 files", after, "Of 300", before, 10)
    with small.previewing("firefox"), large.previewing("firefox"):
        before, after = medians(small.reloading("firefox"), large.reloading("firefox"))
    yield Row("A one-file edit among 3,000, Firefox", after, "Among 300", before)


def bundles(scratch: Path) -> Iterator[Row]:
    small, large = (Project(scratch / str(size)) for size in (1, 10))
    small.add_bundle(megabytes=1)
    large.add_bundle(megabytes=10)
    before, after = medians(small.counting_functions(), large.counting_functions(), runs=3)
    yield Row("Coverage of a 10 MB bundle with a source map", after, "Of 1 MB", before, 12)


def memory(scratch: Path) -> Iterator[Row]:
    project = Project(scratch / "counter")
    megabytes = []
    with project.previewing():
        for count in (WARM_RELOADS, RELOADS):
            for _ in range(count):
                project.edit()
                project.run("build")
            megabytes.append(project.own_megabytes())
    yield Row("Our processes' memory", megabytes[1], "The limit", 200, 1, "MB")
    yield Row(f"After {RELOADS} more reloads", megabytes[1], f"After {WARM_RELOADS}", megabytes[0], unit="MB")


def recordings(scratch: Path) -> Iterator[Row]:
    write_recording(file := scratch / "large.har", megabytes=200)
    ours, theirs = medians(lambda: loading(file, "ours")[0], lambda: loading(file, "json")[0], runs=3)
    yield Row("Loading a recording of 200 MB", ours, "Python's `json.loads`", theirs, 1.5)
    yield Row("Peak memory of that", loading(file, "ours")[1], "The limit", 500, 1, "MB")


PARTS: dict[str, Callable[[Path], Iterator[Row]]] = {
    part.__name__: part for part in (verdicts, exploring, tab, reloads, lint, files, bundles, memory, recordings)
}


def _table_of(names: list[str], scratch: Path) -> Iterator[object]:
    yield "| Work | Median | Against | Ratio | Target |\n| --- | --- | --- | --- | --- |"
    for name in names:
        with tempfile.TemporaryDirectory(dir=scratch) as own:
            os.environ["ORCHESTRATOR_DATA"] = str(Path(own, "data"))
            yield from PARTS[name](Path(own))


def _folder(name: str) -> Path:
    if not Path(name).is_dir():
        sys.exit(f"{name} is not a folder.")
    return Path(name).resolve()


def _chosen(arguments: list[str], scratch: Path) -> Iterator[object]:
    match arguments:
        case ["phases", extension]:
            return phases.table(_folder(extension))
        case ["pace", checkout, *extensions] if extensions:
            return pace.table(_folder(checkout), list(map(_folder, extensions)))
        case names if set(names) <= PARTS.keys():
            return _table_of(names or list(PARTS), scratch)
    sys.exit(f"The parts are {', '.join(PARTS)}; or else `phases EXTENSION`, or `pace CHECKOUT EXTENSION...`.")


def main(arguments: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ORCHESTRATOR_DATA"] = str(Path(scratch, "data"))
        lines = _chosen(arguments, Path(scratch))
        print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
        for line in lines:
            print(line, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
