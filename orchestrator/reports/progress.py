"""How far a run has come: a bar with the present stage on a terminal, and lines everywhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from orchestrator.reports.verdict_text import tally
from orchestrator.text import one_line, printable
from orchestrator.verify.result import ExtensionResult
from orchestrator.workspace.context import Context

Say = Callable[[str], None]

_COLOURS = {"PASS": "bold green", "FAIL": "bold red", "UNJUDGED": "bold yellow"}
# With no bar, a stage is named only after a silence of this length.
_SILENCE_SECONDS = 15


@dataclass(frozen=True)
class Progress:
    """`say` gives a notice while the bar is up."""

    say: Say
    on_stage: Say
    on_result: Callable[[ExtensionResult], None]


@contextmanager
def verdict_progress(context: Context, total: int) -> Iterator[Progress]:
    judged: list[ExtensionResult] = []
    has_bar = context.caller == "user" and context.owns_screen and sys.stderr.isatty()
    with _bar(total, judged) if has_bar and context.env.get("TERM") != "dumb" else _lines(context) as (say, on_stage):

        def on_result(result: ExtensionResult) -> None:
            judged.append(result)
            if total > 1:
                say(f"[{len(judged)}/{total}] {result.verdict} {one_line(result.path)}")

        yield Progress(say, on_stage, on_result)


@contextmanager
def _lines(context: Context) -> Iterator[tuple[Say, Say]]:
    last_said = time.monotonic()

    def say(notice: str) -> None:
        nonlocal last_said
        last_said = time.monotonic()
        context.progress(notice)

    def on_stage(stage: str) -> None:
        if time.monotonic() - last_said > _SILENCE_SECONDS:
            say(f"Still running: {stage}.")

    yield say, on_stage


@contextmanager
def _bar(total: int, judged: list[ExtensionResult]) -> Iterator[tuple[Say, Say]]:
    from rich import progress
    from rich.console import Console
    from rich.text import Text

    count = (progress.BarColumn(), progress.MofNCompleteColumn()) if total > 1 else (progress.SpinnerColumn(),)
    columns = (*count, progress.TimeElapsedColumn(), progress.TextColumn("{task.description}", markup=False))
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("starting", total=total)

        def say(notice: str) -> None:
            line = Text(printable(notice))
            for verdict, style in _COLOURS.items():
                line.highlight_regex(rf"(?<=\] ){verdict}\b", style)
            bar.update(task, completed=len(judged), description=tally(judged))
            bar.console.print(line, soft_wrap=True)

        def on_stage(stage: str) -> None:
            bar.update(task, description=f"{tally(judged)}; {stage}" if judged and total > 1 else stage)

        yield say, on_stage
