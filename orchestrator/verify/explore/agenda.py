"""The moves that are still to be made, and which comes next."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

from orchestrator.verify.explore.moves import Move

# A page's further controls wait until the other pages and the events have had their turn.
_MOVES_IN_A_ROUND = 16
# A list that grows, or whose names change at random, is one kind of control. So the agenda comes to an end.
_FIRST_OF_A_KIND, _MOST_OF_A_KIND = 3, 12


class Agenda:
    def __init__(self) -> None:
        self.pending: list[Move] = []
        self._known: set[Hashable] = set()
        self._in_page: Counter[Hashable] = Counter()
        self._of_kind: Counter[Hashable] = Counter()

    def add(self, moves: Iterable[Move], cause: Move | None = None) -> None:
        """What a move has just brought about comes first, while it is on show."""
        new = [one for move in moves if (one := self._admitted(replace(move, cause=move.cause or cause)))]
        self.pending[:0] = new if cause else []
        self.pending += [] if cause else new

    def _admitted(self, move: Move) -> Move | None:
        if move.key in self._known:
            return None
        self._known.add(move.key)
        if not isinstance(move.needs, tuple):
            return move
        page, name = move.needs
        kind = page, re.sub(r"\d+|[0-9a-f-]{8,}", "", str(name)), tuple(step.command for step in move.steps)
        is_numbered = kind[1] != name and page != "menu"
        self._of_kind[kind] += is_numbered
        if self._of_kind[kind] > _MOST_OF_A_KIND:
            return None
        self._in_page[page] += 1
        delay = self._in_page[page] // _MOVES_IN_A_ROUND + (self._of_kind[kind] > _FIRST_OF_A_KIND)
        return replace(move, round=move.round + delay)

    def next(self, is_at_hand: Callable[[Move], bool]) -> Move | None:
        """The earliest round's, and one of the whole round before it if that saves going to another page."""
        if not self.pending:
            return None
        earliest = min(move.round for move in self.pending)
        near = [move for move in self.pending if move.round < int(earliest) + 1 and is_at_hand(move)]
        return min(near or self.pending, key=lambda move: move.round)
