"""Each finding's steps as a scenario file."""

import re
from collections.abc import Sequence
from pathlib import Path

from orchestrator.text import shown
from orchestrator.verify.result import ExtensionResult

_HEADING = "# Found by `orchestrator verify --explore`."
_LONGEST_COMMENT = 300


def clear_findings(folder: Path) -> None:
    """Only files that still start with our heading, so a scenario that the user has kept and edited stays."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in folder.glob("finding-*.txt"):
        if file.is_file() and file.read_bytes().startswith(_HEADING.encode()):
            file.unlink()


def write_findings(folder: Path, results: Sequence[ExtensionResult]) -> int:
    """Findings of one extension with the same steps share a file. Returns how many files there are."""
    comments: dict[tuple[str, tuple[str, ...]], dict[str, None]] = {}
    for result in results:
        for run in result.runs:
            for note in (note for note in (*run.errors, *run.warnings) if note.steps):
                said = f"{run.browser.title}: {note.location and note.location + ': '}{note.message}"
                comments.setdefault((result.path, note.steps), {})[said] = None
    number = 0
    for (path, steps), said_of in comments.items():
        name = re.sub(r"[^A-Za-z0-9]+", "-", Path(path).name).strip("-")[:40]
        while True:
            number += 1
            if not (file := folder / "-".join(filter(None, ["finding", name, f"{number}.txt"]))).exists():
                break
        lines = [_HEADING, *(f"# {shown(line)[:_LONGEST_COMMENT]}" for line in (path, *said_of)), *steps]
        file.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return len(comments)
