"""Errors and warnings about an extension, and the verdicts that they lead to."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, get_args

from orchestrator.advice import advice_for
from orchestrator.errors import BuildError, Exit
from orchestrator.text import one_line

Verdict = Literal["PASS", "UNJUDGED", "FAIL"]
Rung = Literal["build", "install", "errors", "eyes", "hands", "handoff"]

RUNGS: tuple[Rung, ...] = get_args(Rung)
EXIT_OF: Mapping[Verdict, Exit] = {"PASS": Exit.OK, "UNJUDGED": Exit.UNJUDGED, "FAIL": Exit.FAILED}
_SOURCE_LABELS = {"guest": "content script", "surface": "extension page", "host": "host page"}


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=list(EXIT_OF).index, default="PASS")


@dataclass(frozen=True)
class Note:
    """An error or a warning. `doubt` says how our set-up may have caused it, and how to find out."""

    message: str
    rung: Rung = "errors"
    realm: str | None = None
    surface: str | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None
    doubt: str | None = None
    explanation: str | None = None
    """What we know of the cause."""
    kind: str | None = None
    """Set when we found it, and the browser did not report it: difference, scenario, unfinished, or a check's name."""
    steps: tuple[str, ...] = ()
    """A scenario's lines that bring it about on a new installation. Only exploring gives them."""
    source: tuple[tuple[int, str], ...] = field(default=(), compare=False)
    """Its line and those around it, each with its number."""
    command: str | None = field(default=None, compare=False)
    """What to type to play its steps."""
    follows_blocked_request: bool = field(default=False, compare=False)
    """That is its doubt, which a replay can test."""

    @property
    def advice(self) -> str | None:
        return None if self.kind or self.doubt else advice_for(f"{self.explanation or ''} {self.message}", self.realm)

    @property
    def location(self) -> str:
        return ":".join(str(part) for part in (self.file, self.file and self.line) if part)

    @property
    def verdict(self) -> Verdict:
        return "UNJUDGED" if self.doubt else "FAIL"

    @property
    def origin(self) -> str | None:
        """The page or the kind of script that it comes from."""
        source = self.surface or self.realm
        return source and source_label(source)

    @property
    def place(self) -> str:
        return " ".join(filter(None, [self.origin and f"[{self.origin}]", one_line(self.location)]))

    @property
    def text(self) -> str:
        return self.told()

    @property
    def headline(self) -> str:
        return self.text.partition("\n")[0]

    def told(self, *, also: Iterable[str] = (), with_source: bool = False, with_advice: bool = True) -> str:
        """`also` are further lines, which stand ahead of the steps."""
        said = f"{self.place}{':' if self.location else ''} {self.message}".strip()
        code = [f"{number} | {code.strip()}" for number, code in self.source if with_source and number == self.line]
        advice = self.advice if with_advice else None
        steps = ["Steps:", *(f"  {line}" for line in self.steps)] if self.steps else []
        return "\n".join(filter(None, [said, *code, self.explanation, advice, self.doubt, *also, *steps]))


def source_label(source: str) -> str:
    """What text and pages call a realm or a surface. JSON keeps `source`."""
    return _SOURCE_LABELS.get(source, source)


def note_json(note: Note) -> dict[str, Any]:
    fields = asdict(note)
    del fields["follows_blocked_request"]
    source = [{"line": number, "text": code} for number, code in fields.pop("source")]
    if_any = {"steps": list(fields.pop("steps")), "source": source, "advice": note.advice}
    if_any["command"] = fields.pop("command")
    return fields | {key: value for key, value in if_any.items() if value}


def distinct(notes: Iterable[Note]) -> tuple[Note, ...]:
    """One note for an error that came on several pages. It has no doubt if any of them had none."""
    kept: dict[tuple[str | None, str, str], Note] = {}
    for note in notes:
        key = (note.surface or note.realm, note.location, note.message)
        if key not in kept or (kept[key].doubt and not note.doubt):
            kept[key] = note
    return tuple(kept.values())


def build_errors(error: BuildError) -> tuple[Note, ...]:
    return tuple(
        Note(one.message, "build", file=one.file, line=one.line, column=one.column) for one in (error, *error.others)
    )
