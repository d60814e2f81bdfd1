"""How far a batch has come: a bar on a terminal, and a line for each extension everywhere."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from orchestrator.reports.verdict_text import tally
from orchestrator.text import one_line, printable
from orchestrator.verify.result import ExtensionResult
from orchestrator.workspace.context import Context

Say = Callable[[str], None]
OnResult = Callable[[ExtensionResult], None]

_COLOURS = {"PASS": "bold green", "FAIL": "bold red", "UNJUDGED": "bold yellow"}


@contextmanager
def batch_progress(context: Context, total: int) -> Iterator[tuple[Say, OnResult]]:
    """Yields how to give a notice while the bar is up, and what to call with each result."""
    judged: list[ExtensionResult] = []
    has_bar = total > 1 and context.caller == "user" and sys.stderr.isatty() and context.env.get("TERM") != "dumb"
    with _bar(total, judged) if has_bar else _lines(context) as say:

        def on_result(result: ExtensionResult) -> None:
            judged.append(result)
            if total > 1:
                say(f"[{len(judged)}/{total}] {result.verdict} {one_line(result.path)}")

        yield say, on_result


@contextmanager
def _lines(context: Context) -> Iterator[Say]:
    yield context.progress


@contextmanager
def _bar(total: int, judged: list[ExtensionResult]) -> Iterator[Say]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
    from rich.text import Text

    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}"))
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("starting", total=total)

        def say(notice: str) -> None:
            line = Text(printable(notice))
            for verdict, style in _COLOURS.items():
                line.highlight_regex(rf"(?<=\] ){verdict}\b", style)
            bar.update(task, completed=len(judged), description=tally(judged))
            bar.console.print(line, soft_wrap=True)

        yield say
