"""The record of each edit's way from disk to browser."""

from collections import deque
from dataclasses import dataclass, field

from orchestrator.browsers import Browser

CYCLES_KEPT = 50


@dataclass(frozen=True)
class Reload:
    kind: str
    seconds: float
    refusal: str | None = None


@dataclass
class Cycle:
    """`build` is None when the edit did not compile, and `error` then says why."""

    debounce: float
    compile: float
    build: str | None
    error: str | None = None
    number: int = 0
    reloads: dict[Browser, Reload] = field(default_factory=dict)

    @property
    def total(self) -> float:
        """The engines reload at the same time."""
        return self.debounce + self.compile + max((reload.seconds for reload in self.reloads.values()), default=0)


class Cycles:
    def __init__(self) -> None:
        self.kept: deque[Cycle] = deque(maxlen=CYCLES_KEPT)

    def add(self, cycle: Cycle) -> None:
        cycle.number = self.kept[-1].number + 1 if self.kept else 1
        self.kept.append(cycle)

    def add_reload(self, build: str, browser: Browser, reload: Reload) -> None:
        """A load that no edit caused, such as a browser's first, belongs to no cycle."""
        if self.kept and self.kept[-1].build == build:
            self.kept[-1].reloads.setdefault(browser, reload)
