"""The JSON of `publish` and `share`."""

from typing import NotRequired

from typing_extensions import TypedDict

from orchestrator.commands.replies.review import Reviewed
from orchestrator.commands.replies.verdicts import Extension, Verdicts
from orchestrator.notes import Verdict


class Upload(TypedDict):
    name: str
    size: int
    sha256: str
    entries: int


class Published(Verdicts):
    """A dry run lacks the optional fields."""

    store: str
    dry_run: bool
    address: str
    id: str | None
    version: str
    channel: str | None
    package: Upload
    source: Upload | None
    review: Reviewed | None
    warnings: list[str]
    state: NotRequired[str]
    link: NotRequired[str]
    uploaded: NotRequired[bool]
    signed: NotRequired[str | None]


class Link(TypedDict):
    url: str
    id: str
    expires: str
    build: str
    verdict: Verdict
    served: bool
    reach: str


class SharedPackage(TypedDict):
    engine: str
    file: str
    size: int
    sha256: str


class SharedLink(Link):
    extensions: list[Extension]
    packages: list[SharedPackage]


class SharedFolder(Verdicts):
    out: str
    files: list[str]
    reach: str
    build: str | None
    packages: list[SharedPackage]


class Links(TypedDict):
    shares: list[Link]


class Revoked(TypedDict):
    revoked: list[str]
