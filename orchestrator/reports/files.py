"""The report files that a command was asked for."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from orchestrator.errors import UsageError
from orchestrator.reply import Reply
from orchestrator.workspace.overwriting import HTML, JUNIT, LCOV, SARIF, check_replaceable

_KINDS = {"--junit": JUNIT, "--coverage": LCOV, "--sarif": SARIF}


class ReportFiles:
    """Made before a run, which an unwritable path would waste. `named` has each flag's path as written."""

    def __init__(self, workspace: Path, named: Mapping[str, str | None], inputs: Sequence[Path]) -> None:
        self._workspace = workspace
        self._files = {flag: path for flag, path in named.items() if path is not None}
        real_inputs = [path.resolve() for path in inputs]
        for first, second in combinations(self._files, 2):
            if len({(workspace / self._files[flag]).resolve() for flag in (first, second)}) == 1:
                raise UsageError("bad-arguments", f"{first} and {second} name the same file: give each its own.")
        for flag, written in self._files.items():
            with writing(workspace, flag, written) as file:
                if flag == "--html":
                    check_replaceable(file, HTML, written, lambda real: any(map(real.is_relative_to, real_inputs)))
                else:  # Extensions are made of pages, but seldom of XML.
                    check_replaceable(file, _KINDS[flag], written)
                _try_writing(file)
        # An earlier run's report must not speak for this one, should it be cut short.
        for flag, written in self._files.items():
            with writing(workspace, flag, written) as file:
                _clear(file)

    def deliver(self, reply: Reply, content_for: Callable[[str], bytes]) -> Reply:
        """A report that cannot be written after all costs the exit status 0, but never the reply."""
        for flag, written in self._files.items():
            try:
                with writing(self._workspace, flag, written) as file:
                    _write_whole(file, content_for(flag))
                reply = replace(reply, notices=(*reply.notices, f"Wrote {written}."))
            except UsageError as refusal:
                reply = with_refusal(reply, refusal)
        return reply


@contextmanager
def writing(workspace: Path, flag: str, written: str) -> Iterator[Path]:
    try:
        yield workspace / written
    except OSError as error:
        raise UsageError("cannot-write", f"{flag} names {written}: {error.strerror}. Name another file.") from None


def with_refusal(reply: Reply, refusal: UsageError) -> Reply:
    refused = Reply.refusing(refusal)
    data, notices = {**refused.data, **reply.data}, (*reply.notices, *refused.notices)
    return replace(reply, data=data, exit_code=reply.exit_code or refused.exit_code, notices=notices)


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
