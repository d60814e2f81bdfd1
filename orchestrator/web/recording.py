"""What the user has done in the previews, as a scenario's lines."""

from orchestrator.commands.scenario_file import STEP_LIMIT
from orchestrator.web.board import Board


class Recording:
    def __init__(self, board: Board) -> None:
        self.is_on = False
        self._board = board
        self._lines: list[str] = []
        self._last_field: str | None = None

    def start(self) -> None:
        self.is_on, self._lines, self._last_field = True, [], None
        self._publish()

    def stop(self) -> None:
        self.is_on = False
        self._publish()

    def add(self, line: str, field: str | None = None) -> None:
        """A line that types into the same `field` as the last one replaces it."""
        if self.is_on and len(self._lines) < STEP_LIMIT:
            kept = self._lines[:-1] if field and field == self._last_field else self._lines
            self._lines, self._last_field = [*kept, line], field
            self._publish()

    def remove(self, index: int) -> None:
        self._lines, self._last_field = [line for at, line in enumerate(self._lines) if at != index], None
        self._publish()

    def _publish(self) -> None:
        self._board.publish("recording", {"on": self.is_on, "lines": self._lines})
