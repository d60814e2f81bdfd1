"""The interface that both engines implement, and the records that cross it."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, Protocol
from urllib.parse import unquote, urlsplit

from engines.errors import NotResponding
from engines.events import Journal

EngineName = Literal["chromium", "firefox"]
ENGINE_NAMES: tuple[EngineName, ...] = ("chromium", "firefox")
STORAGE_AREAS = ("local", "sync", "session")
WINDOW_SIZE = (1280, 800)

# `missing`: the browser runs no background. `failed`: it tried and gave up.
BackgroundState = Literal["ready", "stopped", "missing", "failed"]


@dataclass(frozen=True)
class Launch:
    """What an engine needs to start. Programs are looked up in `env`."""

    env: Mapping[str, str]
    proxy_port: int
    proxy_key_digest: str
    headed: bool = False


@dataclass(frozen=True)
class BrowserInfo:
    version: str
    build: str


@dataclass(frozen=True)
class Package:
    """A built folder as it ships. `surfaces` maps each declared surface to its page."""

    folder: Path
    manifest: Mapping[str, Any] = field(default_factory=dict)
    surfaces: Mapping[str, str] = field(default_factory=dict)

    def surface_at(self, url: str, preferred: str | None) -> str:
        """The surface that shows `url`. One page may serve several, so the one last opened wins."""
        names = [name for name, page in self.surfaces.items() if file_of(page) == file_of(url)]
        return preferred if preferred in names else next(iter(names), "page")


@dataclass(frozen=True)
class Install:
    """The browser's answer, in its own words."""

    refusal: str | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Wait:
    """Something that a realm has begun. Only timers have `due_in`, in seconds."""

    what: str
    due_in: float | None = None
    repeats: bool = False


@dataclass(frozen=True)
class Activity:
    """One realm's unfinished work. `changes` moves whenever any begins or ends."""

    context: str
    changes: int
    waits: tuple[Wait, ...]

    @classmethod
    def from_json(cls, context: str, state: Mapping[str, Any]) -> "Activity":
        return cls(context, state["changes"], tuple(Wait(**wait) for wait in state["waits"]))


class Page(Protocol):
    """A document on show. Each call raises `SurfaceNotOpen` once it has closed."""

    async def call(self, helper: str, *args: object) -> Any:
        """Run a function of `js/page.js` where the page's own scripts cannot interfere."""


@dataclass(frozen=True)
class Opened:
    """`forced`: the extension had its button switched off on this page, and we switched it on."""

    page: Page
    forced: bool = False


class Engine(Protocol):
    """One real browser holding one extension at a time. No call waits longer than `patience` for the extension."""

    name: EngineName
    journal: Journal
    patience: float

    @property
    def alive(self) -> bool: ...

    async def start(self, launch: Launch) -> BrowserInfo: ...

    async def close(self) -> None: ...

    async def install(self, package: Package) -> Install:
        """Install, or reload what is installed. A refusal leaves the older build running."""

    async def reset(self) -> None:
        """Uninstall, and forget tabs, cookies, site data and caches."""

    async def background(self) -> BackgroundState:
        """Wait for the background to start. `ready` means that it has just answered."""

    async def activity(self) -> list[Activity]:
        """Ask each realm what it is waiting for, and bring the journal up to date."""

    async def storage(self) -> dict[str, dict[str, Any]]: ...

    async def visit(self, url: str) -> Page:
        """Load `url` in the host tab."""

    async def open(self, surface: str) -> Opened:
        """Open a declared surface as a user does, closing the one before it."""

    async def close_surface(self) -> None: ...


def file_of(url: str) -> str:
    """The package's file behind an extension URL or a manifest path."""
    return unquote(urlsplit(url).path).lstrip("/")


def script(package: str, name: str) -> str:
    return (files(package) / "js" / name).read_text("utf-8")


@asynccontextmanager
async def deadline(seconds: float, subject: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise NotResponding(f"{subject} gave no answer in {seconds:g} s.") from None
