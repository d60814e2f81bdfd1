"""The file tools. Each class's docstring and fields are what the model is told."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

from pydantic import BaseModel, ConfigDict, Field

from engines.masking import HIDDEN, Keys
from orchestrator.agent.changes import ChangesFile
from orchestrator.agent.edits import edited, plain, rewritten
from orchestrator.agent.files import Files
from orchestrator.agent.messages import clipped, tokens_of
from orchestrator.errors import Refusal
from orchestrator.text import counted, shown

_MOST_LISTED = 500
_MOST_FOUND = 100
_AROUND_A_MATCH = 100


@dataclass(frozen=True)
class ToolContext:
    """`room` is how many tokens the result may take."""

    files: Files
    changes: ChangesFile
    keys: Keys
    room: int

    def text_of(self, written: str) -> str:
        return self.keys.hide(plain(self.files.read(written)))


class FileTool(BaseModel):
    model_config = ConfigDict(extra="forbid")
    is_slow: ClassVar[bool] = False

    def run(self, context: ToolContext) -> str:
        raise NotImplementedError


class ListFiles(FileTool):
    """List the files in a folder and below it, with their sizes in bytes."""

    is_slow = True
    path: str = Field(".", description="From the workspace's root, like every path.")

    def run(self, context: ToolContext) -> str:
        found = context.files.walk(self.path)
        rows = (f"{shown(context.files.name_of(path))} ({path.stat().st_size})" for path in found)
        at_root = context.files.is_root(self.path)
        unread = (
            [f"{context.changes.name} (the author's edits, unread)"]
            if at_root and context.changes.unread_paths()
            else []
        )
        return _first(itertools.chain(unread, rows), _MOST_LISTED) or "No files."


class ReadFile(FileTool):
    """Read a text file. A long one comes a part at a time."""

    path: str
    line: int = Field(1, ge=1, description="The first line to show.")
    lines: int | None = Field(None, ge=1, description="How many lines to show.")

    def run(self, context: ToolContext) -> str:
        if not context.changes.is_at(self.path):
            return self._part(context.text_of(self.path), context.room)[0]
        part, to_the_end = self._part(context.keys.hide(context.changes.text()), context.room)
        return (
            self._part(context.keys.hide(context.changes.text(mark_read=True)), context.room)[0] if to_the_end else part
        )

    def _part(self, text: str, room: int) -> tuple[str, bool]:
        every = text.removesuffix("\n").split("\n")
        if self.line > len(every):
            raise Refusal("bad-arguments", f"{shown(self.path)} has only {counted(len(every), 'line')}.")
        wanted = every[self.line - 1 :][: self.lines]
        sizes = itertools.accumulate(map(tokens_of, wanted))
        taken = wanted[: sum(size <= room for size in sizes)] or [clipped(wanted[0], room)]
        last = self.line + len(taken) - 1
        if len(taken) < len(every):
            taken.append(f"[Lines {self.line} to {last} of {len(every)}.]")
        return "\n".join(taken) if text.strip() else "[The file is blank.]", last == len(every)


class SearchFiles(FileTool):
    """Find the lines that hold a text, whatever its case. It is not a pattern."""

    is_slow = True
    text: str = Field(min_length=1)
    path: str = Field(".", description="A folder or a file.")

    def run(self, context: ToolContext) -> str:
        return _first(self._matches(context), _MOST_FOUND) or "No line holds that text."

    def _matches(self, context: ToolContext) -> Iterator[str]:
        for name in map(context.files.name_of, context.files.walk(self.path)):
            with suppress(Refusal):  # It is binary, or too large.
                for number, line in enumerate(context.text_of(name).split("\n"), 1):
                    if (at := line.lower().find(self.text.lower())) >= 0:
                        near = line[max(0, at - _AROUND_A_MATCH) : at + len(self.text) + _AROUND_A_MATCH]
                        yield f"{shown(name)}:{number}: {near.strip()}"


class WriteFile(FileTool):
    """Make a text file and its folders, or replace a file's whole content."""

    path: str
    content: str

    def run(self, context: ToolContext) -> str:
        path, before = context.files.changeable(self.path), ""
        with context.changes.writing(self.path):
            with suppress(Refusal):  # It is new, or is not text.
                before = context.files.read(self.path)
            _require_no_mask(self.content, before)
            context.files.write(path, rewritten(before, self.content))
        return f"Wrote {context.files.name_of(path)} ({counted(len(self.content.splitlines()), 'line')})."


class EditFile(FileTool):
    """Replace an exact piece of a file's text. It must occur once, unless `all` is set."""

    path: str
    old: str
    new: str
    all: bool = False

    def run(self, context: ToolContext) -> str:
        path = context.files.changeable(self.path)
        with context.changes.writing(self.path):
            before = context.files.read(self.path)
            _require_no_mask(self.old + self.new, before)
            after, count = edited(before, self.old, self.new, self.all, shown(self.path))
            context.files.write(path, after)
        return f"Edited {context.files.name_of(path)} in {counted(count, 'place')}."


class DeleteFile(FileTool):
    """Delete one file. A folder goes with its last file."""

    path: str

    def run(self, context: ToolContext) -> str:
        path = context.files.changeable(self.path, follow=False)
        with context.changes.writing(self.path):
            context.files.delete(path)
        return f"Deleted {context.files.name_of(path)}."


class MoveFile(FileTool):
    """Move or rename one file. Nothing may be at the new path."""

    path: str
    to: str

    def run(self, context: ToolContext) -> str:
        source, target = (context.files.changeable(written, follow=False) for written in (self.path, self.to))
        with context.changes.writing(self.path, self.to):
            context.files.move(source, target)
        return f"Moved {context.files.name_of(source)} to {context.files.name_of(target)}."


FILE_TOOLS: dict[str, type[FileTool]] = {
    "list_files": ListFiles,
    "read_file": ReadFile,
    "search_files": SearchFiles,
    "write_file": WriteFile,
    "edit_file": EditFile,
    "delete_file": DeleteFile,
    "move_file": MoveFile,
}


def _first(rows: Iterator[str], most: int) -> str:
    kept = list(itertools.islice(rows, most))
    return "\n".join([*kept, f"[Only the first {most}: name a narrower path.]"] if next(rows, None) else kept)


def _require_no_mask(text: str, before: str) -> None:
    """Or writing back what was read would put the mask in the place of the user's key."""
    if HIDDEN in text and HIDDEN not in before:
        raise Refusal("hidden-key", f"{HIDDEN} stands for a key that you cannot see. Edit around it, or ask the user.")
