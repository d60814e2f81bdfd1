"""What a turn shows while it runs. This module must stay quick to import."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Text:
    """A streamed piece of what the model says."""

    text: str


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


Event = Text | ToolCall | ToolResult | Notice
