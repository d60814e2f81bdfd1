"""Where verdicts go besides the terminal: the files that were asked for, and GitHub Actions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from orchestrator.errors import UsageError
from orchestrator.reply import Reply
from orchestrator.reports.coverage import lcov
from orchestrator.reports.files import ReportFiles, with_refusal, writing
from orchestrator.reports.finding_files import clear_findings, write_findings
from orchestrator.reports.github.annotations import annotations
from orchestrator.reports.github.summary import job_summary
from orchestrator.reports.github.telling import tell_github
from orchestrator.reports.places import Repository
from orchestrator.text import counted
from orchestrator.verify.result import ExtensionResult
from orchestrator.workspace.context import Context


class Outputs:
    """`junit` and `html` are paths as written."""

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
        self._files = ReportFiles(context.workspace, {"--junit": junit, "--html": html, "--coverage": coverage}, inputs)
        if findings is not None:
            with writing(context.workspace, "--findings", findings) as folder:
                clear_findings(folder)

    def deliver(self, results: Sequence[ExtensionResult], reply: Reply, remark: str | None) -> Reply:
        context, notices = self._context, []
        repository = Repository(context.workspace, context.env)
        reply = self._files.deliver(reply, lambda flag: self._content(flag, results, repository, remark))
        if self._findings is not None:
            try:
                with writing(context.workspace, "--findings", self._findings) as folder:
                    notices.append(f"Wrote {counted(write_findings(folder, results), 'scenario')} in {self._findings}.")
            except UsageError as refusal:
                reply = with_refusal(reply, refusal)
        reply = replace(reply, notices=(*reply.notices, *notices))
        return tell_github(context, reply, partial(annotations, results), partial(job_summary, results, remark))

    def _content(
        self, flag: str, results: Sequence[ExtensionResult], repository: Repository, remark: str | None
    ) -> bytes:
        from orchestrator.reports.html.page import report_page
        from orchestrator.reports.junit import junit_xml

        if flag == "--coverage":
            return lcov((one.path, run.coverage) for one in results for run in one.runs if run.coverage).encode()
        return junit_xml(results, repository) if flag == "--junit" else report_page(results, remark)
