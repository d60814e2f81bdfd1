"""Errors that a user can mend. Anything else that reaches a front end is our bug."""

import errno
from enum import IntEnum

from engines.errors import BrowserUnavailable, EngineError


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    UNJUDGED = 3


class Refusal(Exception):
    """A coded sentence that names the cause and the next step. `details`, such as the choices, are printed too."""

    exit_code = Exit.FAILED

    def __init__(self, code: str, message: str, details: str = "") -> None:
        super().__init__(message)
        self.details = details
        self.code = code
        self.message = message

    @property
    def sentence(self) -> str:
        return self.message


class UsageError(Refusal):
    exit_code = Exit.USAGE


class CannotJudge(Refusal):
    exit_code = Exit.UNJUDGED


class BuildError(Refusal):
    """The extension's files cannot be made into a package."""

    def __init__(
        self, code: str, message: str, file: str | None = None, line: int | None = None, column: int | None = None
    ) -> None:
        super().__init__(code, message)
        self.file = file
        self.line = line
        self.column = column
        self.others: tuple[BuildError, ...] = ()
        """The further diagnostics of the same build."""

    @property
    def sentence(self) -> str:
        location = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        return f"{location}: {self.message}" if location else self.message


class NotBuilt(BuildError):
    """The project's own build has not been run, so there is nothing to judge."""

    exit_code = Exit.UNJUDGED


def as_refusal(error: EngineError) -> Refusal:
    return (CannotJudge if isinstance(error, BrowserUnavailable) else Refusal)(error.code, str(error))


def unexpected(error: Exception) -> Refusal:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        where = f" under {error.filename}" if error.filename else ""
        return CannotJudge("disk-full", f"The disk{where} is full: free some space, and try again.")
    if isinstance(error, OSError):
        return CannotJudge("system-error", f"{error}. Run again with --debug for the traceback.")
    return CannotJudge(
        "internal-error", f"{error!r} is a fault of orchestrator's. Run again with --debug, and report it."
    )
