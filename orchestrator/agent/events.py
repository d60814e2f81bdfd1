"""What a turn shows while it runs. This module must stay quick to import."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Began:
    """The turn is stored from now on, under this number."""

    turn: int


@dataclass(frozen=True)
class Text:
    """A streamed piece of what the model says."""

    text: str


@dataclass(frozen=True)
class Retracted:
    """The answer that was being streamed broke off, and another takes its place."""


@dataclass(frozen=True)
class ToolCall:
    """`written` is the call on one line, as a user would type it."""

    name: str
    written: str


@dataclass(frozen=True)
class ToolResult:
    name: str
    text: str
    ok: bool


@dataclass(frozen=True)
class Notice:
    """Something that happened around the model, such as a retry."""

    text: str


Event = Began | Text | Retracted | ToolCall | ToolResult | Notice
