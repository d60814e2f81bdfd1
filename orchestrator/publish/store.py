"""What `publish` needs of a store."""

from dataclasses import dataclass
from typing import Protocol

from orchestrator.browsers import Browser
from orchestrator.build.package import Build
from orchestrator.errors import Refusal
from orchestrator.publish.journal import Journal
from orchestrator.publish.wire import Wire
from orchestrator.release.zips import Zip


@dataclass(frozen=True)
class Shipment:
    """All that would be sent. `id` is the store's id for it. `steps` say what the store will be asked to do."""

    id: str
    name: str
    version: str
    package: Zip
    steps: tuple[str, ...]
    source: Zip | None = None
    channel: str | None = None
    notices: tuple[str, ...] = ()
    cancels_review: bool = False
    """The user has agreed that another version's review may be cancelled for it."""


@dataclass(frozen=True)
class Outcome:
    """`state` is the store's own word. `uploaded` is false when the store had the package from an earlier run."""

    state: str
    sentence: str
    link: str
    uploaded: bool
    warnings: tuple[str, ...] = ()
    signed: str | None = None


class Store(Protocol):
    title: str
    browser: Browser
    address: str
    lacking: list[Refusal]
    """For the variables that are not set, which a dry run can do without."""

    def prepare(self, build: Build) -> Shipment:
        """Refuses what the store is known to refuse. Blocks, and makes no request."""

    async def send(self, shipment: Shipment, wire: Wire, journal: Journal) -> Outcome: ...
