"""The browsers that an extension is judged in."""

from dataclasses import dataclass
from typing import Literal

from engines.families import Family

EngineChoice = Literal[Family, "both"]
"""What `--engine` takes: one family's browsers, or all."""


@dataclass(frozen=True)
class Browser:
    """`id` is its key in JSON, and `title` its name in text. `variables` choose its program among its family's."""

    id: str
    family: Family
    title: str
    variables: tuple[tuple[str, str], ...] = ()


CHROMIUM = Browser("chromium", "chromium", "Chromium")
FIREFOX = Browser("firefox", "firefox", "Firefox")
BROWSERS = (CHROMIUM, FIREFOX)
