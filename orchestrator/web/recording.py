"""What the user has done in the previews, as a scenario's lines."""

from orchestrator.commands.scenario_file import STEP_LIMIT
from orchestrator.web.board import Board


class Recording:
    def __init__(self, board: Board) -> None:
        self.is_on = False
        self.lines: list[str] = []
        self._board = board
        self._saved: list[str] = []
        self._last_field: str | None = None
        self._remark: str | None = None

    @property
    def is_unsaved(self) -> bool:
        return self.lines not in ([], self._saved)

    def start(self) -> None:
        self.is_on, self.lines, self._saved, self._last_field = True, [], [], None
        self.remark(None)

    def stop(self, why: str | None = None) -> None:
        self.is_on = False
        self.remark(why)

    def remark(self, sentence: str | None) -> None:
        self._remark = sentence
        self._publish()

    def note_saved(self, lines: list[str]) -> None:
        self._saved = lines
        self.stop()

    def add(self, line: str, field: str | None = None) -> None:
        """A line that types into the same `field` as the last one replaces it."""
        if not self.is_on:
            return
        kept = self.lines[:-1] if field and field == self._last_field else self.lines
        self.lines, self._last_field = [*kept, line], field
        self._publish()
        if len(self.lines) == STEP_LIMIT:
            self.stop(f"Recording has stopped, since a scenario may have {STEP_LIMIT} steps.")

    def remove(self, index: int) -> None:
        self.lines, self._last_field = [line for at, line in enumerate(self.lines) if at != index], None
        self._publish()

    def _publish(self) -> None:
        shown = {"on": self.is_on, "lines": self.lines, "unsaved": self.is_unsaved, "remark": self._remark}
        self._board.publish("recording", shown)
