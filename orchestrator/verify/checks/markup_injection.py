"""Markup that we typed, or put in a page as text, and that the extension has made an element of."""

from collections.abc import Iterator, Sequence

from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.expecting_elements import ExpectCount
from orchestrator.harness.actions.interacting import Type
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Runs
from orchestrator.verify.explore.awkward_uses import experiments
from orchestrator.verify.explore.awkward_values import IN_THE_FIXTURE, SEVERAL_LINES
from orchestrator.verify.record.own_actions import LastWait
from orchestrator.verify.record.trace import Look, Step, Trace
from orchestrator.verify.record.words import HOST_PAGE, MARK, MarkedElement
from orchestrator.workspace.settings import OPENABLE

NAME = "markup-injection"


def findings(runs: Runs) -> Iterator[Finding]:
    """One for each page."""
    for trace in runs.first_traces:
        places, meant = set[str](), set[str]()
        for length, step in enumerate(trace.steps, 1):
            for one in step.seen.words.marked if step.seen.words and step.is_exploring else ():
                mark = one.script.type
                if mark not in IN_THE_FIXTURE and (one.is_markdown or _is_previewed(mark, trace.steps[:length])):
                    meant.add(mark)
                source = _source_of(mark, trace.steps[:length])
                if source and mark not in meant and one.place not in places:
                    places.add(one.place)
                    yield _finding(one, source, trace, length)


def _is_previewed(mark: str, steps: Sequence[Step]) -> bool:
    """An editor shows what is typed into its text area at once, as markup."""
    last = next(step for step in reversed(steps) if not isinstance(step.action, PassTime | LastWait))
    return mark.startswith(SEVERAL_LINES) and isinstance(last.action, Type) and f"{mark}>" in last.action.text


def _source_of(mark: str, steps: Sequence[Step]) -> str | None:
    if mark in IN_THE_FIXTURE:
        return f"A web page's {IN_THE_FIXTURE[mark]}"
    typed = next((step.action for step in steps if f"={mark}>" in getattr(step.action, "text", "")), None)
    return f"Text typed into {typed.target if isinstance(typed, Type) else 'the address bar'}" if typed else None


def _finding(one: MarkedElement, source: str, trace: Trace, length: int) -> Finding:
    surface = trace.steps[length - 1].seen.surface
    on_host = one.is_framed or one.place == HOST_PAGE
    note = Note(
        f"{source} became an element in {one.place}, where it was expected to stay text.",
        "hands",
        surface=surface if surface in OPENABLE and not on_host else None,
        explanation=(
            f"Its <script> tag is now an element inside {one.script.element}, so whoever writes such a text can add "
            "links, forms and images there. Set textContent in place of innerHTML, or escape the text."
        ),
        kind=NAME,
    )
    expected = ExpectCount(
        f":has(script[type^={MARK}])", 0, frames=one.is_framed, host=on_host and surface is not None, timeout=0
    )
    return Finding(note, (trace.up_to(length),), length, frozenset([one.place]), runs_needed=1, last_line=expected)


CHECK = Check(
    NAME,
    findings,
    finds={Level.ERROR: "Text from a page or from the user becomes an element."},
    each_step=Look.WORDS,
    experiments=experiments,
)
