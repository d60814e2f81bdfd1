"""The JSON of an action in one browser, and of the DevTools routes."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from orchestrator.commands.replies.verdicts import Note


class AsUser(TypedDict):
    """`permission` is the answer to a prompt that the action brought up."""

    permission: NotRequired[Literal["granted", "refused"]]


class InPage(TypedDict):
    page: str


class Clicked(InPage, AsUser):
    clicked: int


class Typed(InPage, AsUser):
    typed: int


class Pressed(InPage, AsUser):
    pressed: int


class Hovered(InPage):
    hovered: int


class Scrolled(InPage):
    scrolled: int


class Selected(InPage, AsUser):
    selected: int


class Uploaded(InPage, AsUser):
    uploaded: int


class Triggered(AsUser):
    simulated: bool


class Dragged(InPage, Triggered):
    pass


class ButtonPressed(Triggered):
    opened: str | None


class Waited(AsUser):
    seconds: float
    unfinished: str | None


class Burst(AsUser, total=False):
    requests: int
    frames: int
    tabs: int
    closings: int


class Filled(TypedDict):
    bytes: int


class Opened(TypedDict):
    surface: str


class Navigated(TypedDict):
    url: str
    title: str
    fixture: str | None


class Fixtures(TypedDict):
    """What `preview-navigate` gives for `list`: each fixture's summary, by its name."""

    fixtures: dict[str, str]


class Tab(TypedDict):
    number: int
    url: str
    title: str
    chosen: bool


class Tabs(TypedDict):
    tabs: list[Tab]


class Routed(TypedDict):
    route: str


class Dialogs(TypedDict):
    dialogs: Literal["accept", "dismiss"]


class Reset(TypedDict):
    reset: bool


Updated = TypedDict("Updated", {"from": str, "to": str, "prompts": list[str], "withheld_hosts": list[str]})


class Suspended(TypedDict):
    background: Literal["stopped"]


class Met(TypedDict):
    """An expectation that is not met is a refusal."""

    met: Literal[True]


class ScreenshotMet(Met):
    file: str
    written: bool


class CookieSet(TypedDict):
    cookie: str
    domain: str


class Cookie(TypedDict):
    domain: str
    path: str
    name: str
    value: str
    secure: bool
    http_only: bool
    persistent: bool


class Cookies(TypedDict):
    cookies: list[Cookie]


class Evaluated(TypedDict):
    result: Any


class PageText(InPage):
    text: str


class Screenshot(InPage):
    file: str


class TreeNode(TypedDict):
    uid: str
    depth: int
    role: str
    name: str
    value: str | None
    level: int | None
    states: list[str]


class Described(InPage):
    url: str
    title: str
    viewport: list[float]
    scroll: list[float]
    nodes: list[TreeNode]
    total: int


class Errors(TypedDict):
    errors: list[Note]
    warnings: list[Note]
    ignored: int
    refusal: str | None
    surface: str
    reload: str


class LogEntry(TypedDict):
    level: str
    text: str
    timestamp: float
    realm: str
    source: str
    file: str | None
    line: int | None


class Console(TypedDict):
    entries: list[LogEntry]


class Logs(Console):
    background: str
    total: int


class Call(TypedDict):
    at_ms: int
    realm: str
    name: str
    lane: Literal["real", "emulated"]
    downgraded: bool
    refused: bool
    duration_ms: int
    error: str | None


class Calls(TypedDict):
    total: int
    refused: int
    calls: list[Call]


class CallCounts(TypedDict):
    calls: dict[str, int]


class Stored(TypedDict):
    """By area, and then by key."""

    storage: dict[str, dict[str, Any]]


class DomNode(TypedDict):
    tag: str
    attributes: dict[str, str]
    text: str
    value: NotRequired[str]
    children: list["DomNode"]
    truncated: NotRequired[int]


class SeenRequest(TypedDict):
    url: str
    method: str
    status: int | None
    blocked: bool
    timestamp: float
    duration_ms: float


class SeenRequests(TypedDict):
    requests: list[SeenRequest]


class OpenPage(TypedDict):
    url: str
    title: str
    active: bool


class OpenPages(TypedDict):
    pages: list[OpenPage]


class Reloaded(TypedDict):
    reloaded: str
