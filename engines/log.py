"""`ORCHESTRATOR_LOG=FILE`: each protocol call with its time, and what each browser prints, for a bug report.

Keys are masked. The answers to calls are left out, and so is the text that is typed into a page.
"""

import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import datetime
from pathlib import Path

from engines.errors import LaunchFailed
from engines.masking import Keys

VARIABLE = "ORCHESTRATOR_LOG"

_LONGEST_ARGUMENT = 200
_LONGEST_LINE = 4000
_typed: ContextVar[str | None] = ContextVar("typed", default=None)


@contextmanager
def typing(text: str) -> Iterator[None]:
    """The calls made inside carry `text`, which may be a password, so their arguments are not logged."""
    token = _typed.set(text)
    try:
        yield
    finally:
        _typed.reset(token)


class Log:
    """One browser's lines. Without the variable it does nothing."""

    def __init__(self, env: Mapping[str, str], browser: str) -> None:
        self._path = Path(env[VARIABLE]) if env.get(VARIABLE) else None
        self._browser = browser
        self._keys = Keys(env if self._path else {})
        self._read_up_to: dict[Path, int] = {}
        try:
            self._append(f"started by process {os.getpid()}")
        except OSError as error:
            raise LaunchFailed(f"{VARIABLE} names {self._path}: {error.strerror}. Name another file.") from None

    @property
    def is_on(self) -> bool:
        return self._path is not None

    @contextmanager
    def call(self, method: str, arguments: object) -> Iterator[None]:
        began, outcome = time.monotonic(), "ok"
        try:
            yield
        except BaseException as error:
            outcome = f"{type(error).__name__}({error})"
            raise
        finally:
            if self._path:
                took = (time.monotonic() - began) * 1000
                self._write(f"call {method} {took:.0f}ms {outcome} {self._shown(arguments)}")
                self.copy_output()

    def follow(self, output: Path) -> None:
        """`output` is a file that a program prints to."""
        if self._path:
            self._read_up_to[output] = 0

    def copy_output(self) -> None:
        for output, position in self._read_up_to.items():
            with suppress(FileNotFoundError), output.open("rb") as file:
                file.seek(position)
                # Whole lines only, or a key could be cut in two and escape the mask.
                lines, end, _ = file.read().rpartition(b"\n")
                self._read_up_to[output] += len(lines + end)
                for line in self._keys.hide(lines.decode(errors="replace")).splitlines():
                    self._write(f"{output.stem} printed {line}")

    def _shown(self, arguments: object) -> str:
        if (typed := _typed.get()) is not None:
            if len(typed) >= 4:  # Anything shorter would garble other lines.
                self._keys.add(typed)
            return "(typed text left out)"
        return json.dumps(_shortened(self._keys.hide_in(json.loads(json.dumps(arguments)))), ensure_ascii=False)

    def _write(self, line: str) -> None:
        with suppress(OSError):  # A full disk must not change a verdict.
            self._append(line)

    def _append(self, line: str) -> None:
        if self._path:
            text = self._keys.hide(line)[:_LONGEST_LINE].replace("\n", "\\n")
            with open(
                self._path, "a", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)
            ) as file:
                file.write(f"{datetime.now().isoformat(timespec='milliseconds')} {self._browser} {text}\n")


def _shortened(value: object) -> object:
    """A long text is most often one of our scripts, whose call stands at its end."""
    if isinstance(value, dict):
        return {name: _shortened(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_shortened, value))
    return f"…{value[-_LONGEST_ARGUMENT:]}" if isinstance(value, str) and len(value) > _LONGEST_ARGUMENT else value
