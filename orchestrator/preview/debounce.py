"""When an edit is over: soon after a lone write, later after a burst of them."""

from collections.abc import Callable


class Debounce:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._first: float | None = None
        self._due = 0.0

    def write(self, lone: float, burst: float) -> None:
        now = self._clock()
        self._due = now + (lone if self._first is None else burst)
        self._first = now if self._first is None else self._first

    @property
    def remaining(self) -> float | None:
        """Seconds until the edit is due, or None when there is none."""
        return None if self._first is None else max(self._due - self._clock(), 0)

    def take(self) -> float:
        """End the wait, due or not, and return how long it has lasted."""
        first, self._first = self._first, None
        return 0.0 if first is None else self._clock() - first
