"""Where verdicts go besides the terminal: the files that were asked for, and GitHub Actions."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from orchestrator.errors import UsageError
from orchestrator.reply import Reply
from orchestrator.reports.coverage import lcov
from orchestrator.reports.finding_files import clear_findings, write_findings
from orchestrator.reports.github.annotations import annotations
from orchestrator.reports.github.runner import append_to, on_github
from orchestrator.reports.github.summary import job_summary
from orchestrator.reports.places import Repository
from orchestrator.text import counted
from orchestrator.verify.result import ExtensionResult
from orchestrator.workspace.context import Context
from orchestrator.workspace.overwriting import HTML, JUNIT, LCOV, check_replaceable


class Outputs:
    """Made before a run, which an unwritable path would waste. `junit` and `html` are paths as written."""

    def __init__(
        self,
        context: Context,
        junit: str | None,
        html: str | None,
        inputs: Sequence[Path],
        coverage: str | None = None,
        findings: str | None = None,
    ) -> None:
        self._context = context
        self._findings = findings
        real_inputs = [path.resolve() for path in inputs]
        named = {"--junit": junit, "--html": html, "--coverage": coverage}
        self._files = {flag: path for flag, path in named.items() if path is not None}
        for first, second in combinations(self._files, 2):
            if len({(context.workspace / self._files[flag]).resolve() for flag in (first, second)}) == 1:
                raise UsageError("bad-arguments", f"{first} and {second} name the same file: give each its own.")
        for flag, written in self._files.items():
            with self._writing(flag) as file:
                if flag == "--html":
                    check_replaceable(file, HTML, written, lambda real: any(map(real.is_relative_to, real_inputs)))
                else:  # Extensions are made of pages, but seldom of XML.
                    check_replaceable(file, JUNIT if flag == "--junit" else LCOV, written)
                _try_writing(file)
        # An earlier run's report must not speak for this one, should it be cut short.
        for flag in self._files:
            with self._writing(flag) as file:
                _clear(file)
        if findings is not None:
            with self._writing("--findings") as folder:
                clear_findings(folder)

    def deliver(self, results: Sequence[ExtensionResult], reply: Reply, remark: str | None) -> Reply:
        """A report that cannot be written after all costs the exit status 0, but never the verdicts."""
        context, notices = self._context, []
        repository = Repository(context.workspace, context.env)
        for flag, written in {**self._files, "--findings": self._findings}.items():
            if written is None:
                continue
            try:
                with self._writing(flag) as file:
                    if flag == "--findings":
                        written = f"{counted(write_findings(file, results), 'scenario')} in {written}"
                    else:
                        _write_whole(file, self._content(flag, results, repository, remark))
                notices.append(f"Wrote {written}.")
            except UsageError as refusal:
                refused = Reply.refusing(refusal)
                notices += refused.notices
                reply = replace(
                    reply, data={**refused.data, **reply.data}, exit_code=reply.exit_code or refused.exit_code
                )
        if context.caller == "user" and on_github(context.env):
            for line in annotations(results, repository):
                context.stream(line)
            try:
                append_to(context.env, "GITHUB_STEP_SUMMARY", job_summary(results, remark))
            except OSError as error:
                notices.append(f"The job summary was not written: {error}.")
        return replace(reply, notices=(*reply.notices, *notices))

    def _content(
        self, flag: str, results: Sequence[ExtensionResult], repository: Repository, remark: str | None
    ) -> bytes:
        from orchestrator.reports.html.page import report_page
        from orchestrator.reports.junit import junit_xml

        if flag == "--coverage":
            return lcov((one.path, run.coverage) for one in results for run in one.runs if run.coverage).encode()
        return junit_xml(results, repository) if flag == "--junit" else report_page(results, remark)

    @contextmanager
    def _writing(self, flag: str) -> Iterator[Path]:
        written = self._files.get(flag, self._findings) or ""
        try:
            yield self._context.workspace / written
        except OSError as error:
            raise UsageError("cannot-write", f"{flag} names {written}: {error.strerror}. Name another file.") from None


def _try_writing(file: Path) -> None:
    """Leaves what is there as it is. Opening a pipe would end its reader's input."""
    if file.is_fifo():
        return
    if not file.parent.exists():
        file.parent.mkdir(parents=True)
    existed = os.path.lexists(file)
    file.open("ab").close()
    if not existed:
        file.unlink()


def _write_whole(file: Path, content: bytes) -> None:
    """Half a report, as a full disk leaves, could lack the very failures."""
    try:
        file.write_bytes(content)
    except OSError:
        _clear(file)
        raise


def _clear(file: Path) -> None:
    if not file.is_file():
        return
    if file.is_symlink() or not os.access(file.parent, os.W_OK):
        file.write_bytes(b"")
    else:
        file.unlink()
