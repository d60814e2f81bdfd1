"""The job summary, in GitHub's Markdown. An extension's text goes only into code spans and fenced blocks."""

import re
from collections.abc import Sequence

from orchestrator.notes import worst
from orchestrator.reports.labels import UNJUDGED_MEANS, browser_title, shortfall
from orchestrator.reports.remarks import FAULTS, WARNINGS
from orchestrator.reports.rows import of_kinds, rows_of
from orchestrator.reports.verdict_text import ADAPTED_PASS, has_adapted_pass, tally
from orchestrator.text import counted, hanging, one_line, printable, shortened
from orchestrator.verify.result import ExtensionResult

# GitHub drops a step's whole summary past 1 MiB, and a step may run several commands.
_BUDGET = 300_000
_ROWS_SHOWN = 10
_LONGEST_ROW = 2000
MARKS = {"PASS": "✅ PASS", "FAIL": "❌ FAIL", "UNJUDGED": "⚠️ UNJUDGED"}


def job_summary(results: Sequence[ExtensionResult], remark: str | None) -> str:
    """`remark` is a sentence of ours about the run."""
    if not results:
        return f"### orchestrator verify\n\n{remark}\n\n"
    gravest_first = sorted(results, key=lambda result: ("FAIL", "UNJUDGED", "PASS").index(result.verdict))
    browsers = [max(map(browser_title, runs), key=len) for runs in zip(*(r.runs for r in results), strict=True)]
    lead = [
        f"{counted(len(results), 'extension')}: {tally(results)}.",
        remark,
        has_adapted_pass(results) and ADAPTED_PASS,
        any(result.verdict == "UNJUDGED" for result in results) and f"{UNJUDGED_MEANS} That is not a pass.",
    ]
    parts = [
        f"### orchestrator verify: {MARKS[worst(result.verdict for result in results)]}\n\n",
        f"{' '.join(sentence for sentence in lead if sentence)}\n\n",
        _row(["Extension", *browsers, "Differences"]) + _row(["---"] * (len(browsers) + 2)),
        *map(_verdict_row, gravest_first),
        *map(_details, gravest_first),
    ]
    return within_limit(parts)


def within_limit(parts: Sequence[str]) -> str:
    kept, size = [], 0
    for part in map(printable, parts):
        size += len(part.encode())
        if size > _BUDGET:
            kept.append("\nThe rest does not fit here: see the log.\n")
            break
        kept.append(part)
    return "".join(kept) + "\n"


def _verdict_row(result: ExtensionResult) -> str:
    verdicts = (", ".join(filter(None, [MARKS[run.verdict], shortfall(run)])) for run in result.runs)
    rows = [[_code(result.path), *verdicts, str(len(result.differences) or "")]]
    for played in zip(*(run.scenarios for run in result.runs), strict=True):
        rows.append([f"scenario {_code(played[0].file)}", *(MARKS[one.run.verdict] for one in played), ""])
    return "".join(_row([name.replace("|", "\\|"), *cells]) for name, *cells in rows)


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def _details(result: ExtensionResult) -> str:
    remarks = of_kinds(rows_of(result.runs), ("untested", *FAULTS, *WARNINGS))
    if not remarks:
        return ""
    rows = [
        f"{row.browser_titles}, {row.kind}:\n{hanging('  ', shortened(row.text, _LONGEST_ROW))}"
        for row in remarks[:_ROWS_SHOWN]
    ]
    if len(remarks) > len(rows):
        rows.append(f"and {len(remarks) - len(rows)} more")
    text = "\n".join(rows)
    return f"\n#### {MARKS[result.verdict]} {_code(result.path)}\n\n{fenced(text)}"


def fenced(text: str) -> str:
    fence = "``" + _backticks_around(text)
    return f"{fence}text\n{text}\n{fence}\n"


def _code(text: str) -> str:
    quote = _backticks_around(text)
    return f"{quote} {one_line(text)} {quote}"


def _backticks_around(text: str) -> str:
    return "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
