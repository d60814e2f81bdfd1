"""Medians from one run, each also as a ratio to a bare Python process that imports Typer."""

import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from orchestrator.build.builder import Builder

PROGRAM = Path(sys.executable).with_name("orchestrator")
RUNS = 9


def run(folder: Path, *arguments: str) -> Any:
    done = subprocess.run([PROGRAM, "-C", folder, *arguments, "--json"], capture_output=True, check=True)
    return json.loads(done.stdout)


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def median(measure: Callable[[int], float], runs: int = RUNS) -> float:
    """The first round warms up, and is not counted."""
    return statistics.median([measure(number) for number in range(runs + 1)][1:])


@contextmanager
def project(template: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(folder, "template", template)
        # Keeps the watcher out of it, so that `build` does all the work that is timed.
        (folder / "orchestrator.toml").write_text("debounce = 60\ndebounce_burst = 60\n")
        try:
            yield folder
        finally:
            run(folder, "stop")


def edit_to_running(folder: Path, number: int) -> float:
    """From starting `build` until the edited worker's first line has run in the slower engine."""
    worker = folder / "background.js"
    worker.write_text(f"console.log('edition {number}');\n{worker.read_text()}")
    began = time.time()
    run(folder, "build")
    lanes = run(folder, "preview-logs")["engines"].values()
    stamps = [next(row["timestamp"] for row in lane["entries"] if row["text"] == f"edition {number}") for lane in lanes]
    return float(max(stamps)) - began


def recompile(folder: Path, builder: Builder, number: int) -> float:
    source = min(folder.rglob("*.tsx"))
    source.write_text(f"{source.read_text()}\nconsole.log({number});\n")
    return timed(lambda: builder.build("chromium", None))


def figures() -> Iterator[tuple[str, float]]:
    bare = [sys.executable, "-c", "import typer"]
    yield "Baseline: Python importing Typer", median(lambda _: timed(lambda: subprocess.run(bare, check=True)))
    with project("counter") as folder:

        def command(*arguments: str) -> tuple[str, float]:
            return f"`{' '.join(arguments)}`", median(lambda _: timed(lambda: run(folder, *arguments)))

        yield "`verify`, with no browser running", median(lambda _: timed(lambda: run(folder, "verify")), runs=3)
        run(folder, "preview-text")
        yield "`build` until an edited worker runs", median(lambda number: edit_to_running(folder, number))
        yield command("preview-verify")
        yield command("preview-open", "popup")
        for name in ("text", "describe", "logs", "errors", "storage"):
            yield command(f"preview-{name}")
        yield command("preview-click", "#add")
    with project("react-popup") as folder, closing(Builder(folder, os.environ)) as builder:
        yield "Recompiling the React popup", median(lambda number: recompile(folder, builder, number))


def main() -> None:
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Work | Seconds | Times the baseline |\n| --- | --- | --- |")
    baseline = None
    for name, seconds in figures():
        baseline = baseline or seconds
        print(f"| {name} | {seconds:.2f} | {seconds / baseline:.1f} |", flush=True)


if __name__ == "__main__":
    main()
