"""Fills the template. The page has no script, and loads nothing."""

import base64
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import jinja2
from markupsafe import Markup

from orchestrator import __version__
from orchestrator.notes import worst
from orchestrator.reports.remarks import FAULTS, Kind, Remark, remarks_of
from orchestrator.reports.verdict_text import coverage_cell, explored_cell, has_adapted_pass, rung_cell, tally
from orchestrator.text import counted, printable, shortened
from orchestrator.verify.result import ExtensionResult, Run

_FOLDER = Path(__file__).parent
_STYLE = (_FOLDER / "page.css").read_text("utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_POLICY = f"default-src 'none'; img-src data:; style-src 'sha256-{_STYLE_HASH}'; base-uri 'none'; form-action 'none'"

_LONGEST_TEXT = 20_000
_GRAVITY = ("FAIL", "UNJUDGED", "PASS")


@dataclass(frozen=True)
class Download:
    """A package that lies beside the page."""

    engine: str
    file: str
    size: int
    sha256: str


def report_page(
    results: Sequence[ExtensionResult], remark: str | None = None, downloads: Sequence[Download] = ()
) -> bytes:
    """`remark` is a sentence of ours about the run."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "png": _png,
        "as_json": _as_json,
        "short": _short,
        "counted": counted,
        "listed_remarks": _listed_remarks,
    }
    templates.globals |= {
        "rung_cell": rung_cell,
        "coverage_cell": coverage_cell,
        "explored_cell": explored_cell,
        "surface_names": _surface_names,
        "headline": _headline,
        "has_adapted_pass": has_adapted_pass,
    }
    page = templates.get_template("page.html").render(
        results=sorted(results, key=lambda result: _GRAVITY.index(result.verdict)),
        verdict=worst(result.verdict for result in results) if results else None,
        tally=tally(results),
        remark=remark,
        downloads=downloads,
        policy=_POLICY,
        style=Markup(_STYLE),
        version=__version__,
        made=datetime.now(UTC),
    )
    return printable(page).encode()


def _listed_remarks(run: Run, kinds: Sequence[Kind]) -> list[Remark]:
    """Differences have a table of their own."""
    return [remark for remark in remarks_of(run) if remark.kind in kinds and remark.note.kind != "difference"]


def _surface_names(result: ExtensionResult) -> list[str]:
    names = dict.fromkeys(name for run in result.runs for name in run.surfaces)
    return sorted(names, key=lambda name: name == "content")


def _headline(result: ExtensionResult) -> str:
    """The one thing to know of an extension in a long list."""
    remarks = [remark for run in result.runs for remark in _listed_remarks(run, (*FAULTS, "warning"))]
    if fault := next((remark for kind in FAULTS for remark in remarks if remark.kind == kind), None):
        return shortened(fault.note.message.partition("\n")[0], 200)
    counts = {
        "difference": len(result.differences),
        "warning": len({remark for remark in remarks if remark.kind == "warning"}),
        "adaptation": sum(len(run.adaptations) for run in result.runs),
    }
    return ", ".join(counted(count, noun) for noun, count in counts.items() if count)


def _png(image: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(image).decode()}"


def _as_json(value: object) -> str:
    return _short(json.dumps(value, indent=2, ensure_ascii=False))


def _short(text: str) -> str:
    return shortened(text, _LONGEST_TEXT)
