"""The interface that both engines implement, and the records that cross it."""

import asyncio
import shutil
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, Protocol
from urllib.parse import unquote, urlsplit

from engines.controls import Controls
from engines.events import Journal
from engines.failed_requests import FailedRequest
from engines.families import Family
from engines.loops import Loop, LoopKind
from engines.page import OpenPage, Page

WINDOW_SIZE = (1280, 800)
# Where both browsers say that they are: Greenwich.
POSITION = {"latitude": 51.4779, "longitude": -0.0015, "accuracy": 20}

# `missing`: the browser runs no background. `failed`: it tried and gave up.
BackgroundState = Literal["ready", "stopped", "missing", "failed"]


@dataclass(frozen=True)
class Launch:
    """What an engine needs to start. Programs are looked up in `env`. Only the user's own window has no proxy.

    `proxy_key_digest` is a function because making the certificate takes time, and only Chromium needs it to start.
    """

    env: Mapping[str, str]
    proxy_port: int | None
    proxy_key_digest: Callable[[], str]
    headed: bool = False
    locale: str | None = None
    color_scheme: str | None = None
    starts_native_hosts: bool = True
    traces_selectors: bool = False


@dataclass(frozen=True)
class BrowserInfo:
    version: str
    build: str


@dataclass(frozen=True)
class Package:
    """A built folder as it ships. `surfaces` maps each surface to its page, and gains those set at run time."""

    folder: Path
    manifest: Mapping[str, Any] = field(default_factory=dict)
    surfaces: dict[str, str] = field(default_factory=dict)
    archive: Path | None = None
    """The user's own archive of these files, for a browser that takes one."""
    is_update: bool = False
    """It takes the place of the installed one as a store's update does, with the tabs left open."""

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def surface_at(self, url: str, preferred: str | None) -> str:
        """The surface that shows `url`. One page may serve several, so the one last opened wins."""
        names = [name for name, page in self.surfaces.items() if file_of(page) == file_of(url)]
        return preferred if preferred in names else next(iter(names), "page")


@dataclass(frozen=True)
class Patch:
    """The files by which a package differs from the installed one, whose manifest it shares.

    `spares_host`: none of the extension's code runs in the host page, which can therefore stay as it is.
    """

    written: frozenset[str]
    removed: frozenset[str]
    spares_host: bool = False

    def apply(self, read: Callable[[str], bytes], folder: Path) -> None:
        for name in self.removed | self.written:
            if (folder / name).is_dir():
                shutil.rmtree(folder / name)
            with suppress(FileNotFoundError, NotADirectoryError):
                (folder / name).unlink()
        for name in self.written:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(read(name))


@dataclass(frozen=True)
class Install:
    """The browser's answer, in its own words."""

    refusal: str | None = None
    warnings: tuple[str, ...] = ()
    reads_files: bool = False
    """The browser would not withhold `file:` URLs from the extension."""
    extension_id: str | None = None
    withheld_hosts: tuple[str, ...] = ()
    """The manifest's patterns for sites that an update has not been granted."""


@dataclass(frozen=True)
class Wait:
    """Something that a realm has begun. `id` tells it from the realm's other waits."""

    what: str
    id: int = 0
    due_in: float | None = None
    """For a timer, a frame or an animation, in seconds."""
    age: float | None = None
    """For one that repeats: the seconds for which it has done so."""
    delay: float | None = None
    """For a timer: the seconds that it was set for."""
    due_at: float | None = None
    """`due_in` as a date on the extension's clock. None in a web page's own world, whose clock cannot be moved."""
    loop: LoopKind | None = None
    """It follows from a call of an observer or a listener, which it may bring about again."""


@dataclass(frozen=True)
class Activity:
    """One realm's unfinished work, or the browser's own. `changes` moves whenever any begins or ends."""

    context: str
    changes: int = 0
    waits: tuple[Wait, ...] = ()
    used_randomness: bool = False
    files_asked: tuple[str, ...] = ()
    """A worker's requests for the extension's own files."""
    loops: tuple[Loop, ...] = ()
    other_events: int = 0
    """Its writes to storage and its messages that no listener has caused."""
    longest_block: float = 0.0
    """In a web page: the most seconds for which it could run no task."""
    failed_requests: tuple[FailedRequest, ...] = ()

    @classmethod
    def from_json(cls, context: str, state: Mapping[str, Any]) -> "Activity":
        waits = tuple(Wait(**wait) for wait in state["waits"])
        files = tuple(map(file_of, state.get("filesAsked", ())))
        loops = tuple(map(Loop.from_json, state.get("loops", ())))
        counts = state.get("otherEvents", 0), state.get("longestBlock", 0.0)
        failed = tuple(map(FailedRequest.from_json, state.get("failedRequests", ())))
        return cls(context, state["changes"], waits, state.get("usedRandomness", False), files, loops, *counts, failed)


@dataclass(frozen=True)
class Presence:
    """What has become of the installed extension. `reloads` counts those that it asked for itself."""

    state: Literal["running", "uninstalled", "disabled"] = "running"
    reloads: int = 0


@dataclass(frozen=True)
class Opened:
    """`forced`: the extension had its button switched off on this page, and we switched it on."""

    page: Page
    surface: str
    forced: bool = False


class Engine(Protocol):
    """One real browser holding one extension at a time. No call waits longer than `patience` for the extension."""

    family: Family
    journal: Journal
    patience: float

    @property
    def alive(self) -> bool: ...

    @property
    def controls(self) -> Controls: ...

    async def start(self, launch: Launch) -> BrowserInfo: ...

    async def close(self) -> None: ...

    async def install(self, package: Package, patch: Patch | None = None) -> Install:
        """Install, or reload what is installed. A refusal leaves the older build running."""

    async def update_pages(self, package: Package, patch: Patch) -> None:
        """Change files that only surfaces load, under the running extension, and forget the surfaces' errors."""

    async def reset(self) -> None:
        """Uninstall, and forget tabs, cookies, site data and caches."""

    async def background(self) -> BackgroundState:
        """Wait for the background to start. `ready` means that it has just answered."""

    async def activity(self) -> list[Activity]:
        """Ask each realm what it is waiting for, and bring the journal up to date.

        Each answers after the events that were already on their way to it.
        """

    async def move_clock(self, milliseconds: int, due_at: float | None = None) -> None:
        """Move every realm's clock ahead, for as long as this installation lasts. What comes due runs at the next poll.

        `due_at` is that of the timer which the move is meant to reach.
        """

    async def collect_coverage(self) -> None:
        """Add the functions that have run to the journal. What a web page ran is lost once it has gone."""

    async def answers_within(self, seconds: float) -> bool:
        """Whether the background and every page answer. A script that spins keeps its own from doing so."""

    def script_cpu_seconds(self) -> dict[int, float]:
        """The CPU time of each process that runs pages or extensions, by its id. Asks the system, not the browser."""

    async def script_seconds(self, during: Callable[[], Awaitable[object]]) -> float | None:
        """How long the extension's scripts run in the host page meanwhile. A browser that cannot tell does nothing."""

    async def presence(self) -> Presence: ...

    async def storage(self) -> dict[str, dict[str, Any]]: ...

    async def hold_reads(self, is_held: bool) -> None:
        """Keep back the answers to reads of storage, or give them all.

        Chromium holds only a running background's. Its content scripts of one site share a thread, and overlap anyway.
        """

    async def store_in_sync(self, items: dict[str, Any]) -> None:
        """The extension hears of the change, as of one that came from another device."""

    async def web_storage(self) -> dict[str, dict[str, Any]]:
        """`localstorage` and `indexeddb` of the extension's own origin. A stopped background stays stopped."""

    async def registered_scripts(self) -> list[dict[str, Any]]:
        """The content scripts that were added at run time, each as a manifest would declare it."""

    async def surfaces(self) -> list[str]:
        """Those declared, and a popup or side panel that has since been set for the host tab."""

    async def host_url(self) -> str:
        """Known to the browser itself, so a spinning page cannot hold it up."""

    async def use_viewport(self, size: tuple[int, int] | None) -> None:
        """For every tab from now on, and over a restart. With None, a tab fills its window."""

    async def visit(self, url: str) -> Page:
        """Load `url` in the host tab."""

    async def open(self, surface: str) -> Opened:
        """Open a declared surface, or the page of that name, as a user does, closing the one before it."""

    async def close_surface(self) -> None: ...

    async def pages(self) -> list[OpenPage]:
        """Each open tab and surface."""

    async def evaluate(
        self, realm: Literal["background", "guest"], expression: str, seconds: float | None = None
    ) -> str:
        """As `Page.evaluate`, in the background, which it wakes, or in the host page's content scripts."""

    async def press_button(self) -> Opened | None:
        """Press the toolbar button, and return the popup or side panel if one opens."""

    async def suspend(self) -> None:
        """Stop the background, as the browser does when it is idle."""

    async def restart(self) -> str | None:
        """Quit, and start again on the same profile. The journal goes on. Return why, if it had to be simulated."""

    async def answer_dialogs(self, accept: bool) -> None:
        """Dialogs and permission prompts are answered at once, by default with no, and listed in the journal."""

    async def interrupt(self) -> None:
        """Stop whichever script is spinning. Raises if the browser stays stuck."""


async def calls_finished(engine: Engine) -> None:
    """For a DevTools page, which makes its panels some time after it appears. Gives up on one that stays busy."""
    calm = 0
    for _ in range(60):
        realms = await engine.activity()
        busy = any(wait.due_in is None for realm in realms for wait in realm.waits)
        if (calm := 0 if busy else calm + 1) == 3:
            return
        await asyncio.sleep(0.03 if busy else 0)


def activity_script() -> str:
    """Defines `watchActivity`."""
    names = ("clock.js", "loops.js", "blocks.js", "timers.js", "web-work.js", "failed-requests.js", "activity.js")
    return "".join(script("engines", name) for name in names)


def is_own_address(url: str) -> bool:
    """Of a file of the extension's. A `blob:` URL holds such an address too, and is none."""
    return url.startswith(("chrome-extension://", "moz-extension://"))


def file_of(url: str) -> str:
    """The package's file behind an extension URL or a manifest path."""
    return unquote(urlsplit(url).path).lstrip("/")


@cache
def script(package: str, name: str) -> str:
    return (files(package) / "js" / name).read_text("utf-8")
