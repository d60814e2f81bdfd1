"""Fills the template. The page has no script, and loads nothing."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import jinja2
from markupsafe import Markup

from orchestrator import __version__
from orchestrator.notes import worst
from orchestrator.reports.html.about import About
from orchestrator.reports.html.checklist import claims, rung_lines
from orchestrator.reports.html.coverage import coverage_rows
from orchestrator.reports.html.pictures import layouts_that_differ, marked_picture
from orchestrator.reports.html.timelines import timelines_of
from orchestrator.reports.html.values import pieces_of
from orchestrator.reports.labels import UNJUDGED_MEANS, coverage_cell, explored_cell, shortfall
from orchestrator.reports.remarks import FAULTS
from orchestrator.reports.rows import Row, commands_for_the_rest, of_kinds, rows_of
from orchestrator.reports.verdict_text import has_adapted_pass, tally
from orchestrator.text import counted, printable, shortened
from orchestrator.verify.result import ExtensionResult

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


def templates_in(folder: Path) -> jinja2.Environment:
    """With the style and the security policy that every page of ours has."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"policy": _POLICY, "style": Markup(_STYLE), "version": __version__, "made": datetime.now(UTC)}
    return templates


def report_page(
    results: Sequence[ExtensionResult],
    remark: str | None = None,
    downloads: Sequence[Download] = (),
    about: About | None = None,
) -> bytes:
    """`remark` is a sentence of ours about the run. With `about`, the page is for a reviewer."""
    return rendered(
        "page.html",
        checklist=claims if about else rung_lines,
        title_of=_title_of,
        pieces_of=pieces_of,
        timelines_of=timelines_of,
        coverage_rows=coverage_rows,
        coverage_cell=coverage_cell,
        explored_cell=explored_cell,
        surface_names=_surface_names,
        headline=_headline,
        rows_of=rows_of,
        listed=_listed,
        commands_for_the_rest=commands_for_the_rest,
        marked_picture=marked_picture,
        layouts_that_differ=layouts_that_differ,
        # A reviewer gets the packages, and not the sources that they were made from.
        shows_sources=about is None,
        has_adapted_pass=has_adapted_pass,
        results=sorted(results, key=lambda result: _GRAVITY.index(result.verdict)),
        verdict=worst(result.verdict for result in results) if results else None,
        tally=tally(results),
        remark=remark,
        unjudged_means=UNJUDGED_MEANS,
        downloads=downloads,
        about=about,
    )


def rendered(template: str, **values: object) -> bytes:
    """The values reach the macros that the template imports too."""
    ids = count(1)
    templates = templates_in(_FOLDER)
    templates.filters |= {
        "png": _png,
        "short": _short,
        "counted": counted,
        "of_kinds": of_kinds,
        "shortfall": shortfall,
    }
    templates.globals |= {"new_id": lambda: f"n{next(ids)}", **values}
    return printable(templates.get_template(template).render()).encode()


def _listed(rows: Sequence[Row]) -> list[Row]:
    """Differences have a section of their own, and are listed here too only when they fail the run."""
    return [row for row in rows if (row.note.kind, row.kind) != ("difference", "warning")]


def _title_of(result: ExtensionResult) -> str:
    return result.name or (result.path if result.path.strip("./") else "Unnamed extension")


def _surface_names(result: ExtensionResult) -> list[str]:
    names = dict.fromkeys(name for run in result.runs for name in run.surfaces)
    return sorted(names, key=lambda name: name == "content")


def _headline(result: ExtensionResult, rows: Sequence[Row]) -> str:
    """The one thing to know of an extension in a long list."""
    if gravest := of_kinds(rows, FAULTS) or of_kinds(rows, ["untested"]):
        return shortened(gravest[0].note.message.partition("\n")[0], 200)
    counts = {
        "lost feature": sum(change.effect == "reduced" for run in result.runs for change in run.adaptations),
        "difference": len(result.differences),
        "warning": len(of_kinds(_listed(rows), ["warning"])),
        "adaptation": sum(len(run.adaptations) for run in result.runs),
    }
    return ", ".join(counted(number, noun) for noun, number in counts.items() if number)


def _png(image: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(image).decode()}"


def _short(text: str) -> str:
    return shortened(text, _LONGEST_TEXT)
