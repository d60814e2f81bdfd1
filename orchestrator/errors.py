"""Errors that a user can mend. Anything else that reaches a front end is our bug."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    UNJUDGED = 3


class Refusal(Exception):
    """A coded sentence that names the cause and the next step."""

    exit_code = Exit.FAILED

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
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
