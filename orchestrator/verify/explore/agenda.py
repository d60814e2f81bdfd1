"""The moves that are still to be made, and which comes next."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

from orchestrator.verify.explore.moves import Move
from orchestrator.verify.explore.page_moves import shape_of, with_target

# A page's further controls wait until the other pages and the events have had their turn.
_MOVES_IN_A_ROUND = 16
# A list that grows, or whose names change at random, is one kind of control. So the agenda comes to an end.
_FIRST_ALIKE, _MOST_ALIKE, _MOST_IN_ONE_SHAPE = 2, 4, 40


class Agenda:
    def __init__(self, is_wanted: Callable[[Move], bool]) -> None:
        self._is_wanted = is_wanted
        self.pending: list[Move] = []
        self._known: set[Hashable] = set()
        self._counts: Counter[Hashable] = Counter()

    def add(self, moves: Iterable[Move], cause: Move | None = None) -> None:
        """What a move has just brought about comes first, while it is on show."""
        unknown = (replace(move, cause=move.cause or cause) for move in moves if move.key not in self._known)
        new = list(filter(None, map(self._admitted, unknown)))
        self.pending = [*new, *self.pending] if cause else [*self.pending, *new]

    def _admitted(self, move: Move) -> Move | None:
        self._known.add(move.key)
        if not self._is_wanted(move):
            return None
        if not isinstance(move.needs, tuple):
            return move
        page, name = move.needs
        alike = 0
        if move.control:
            (path, label), use = shape_of(move.control), (with_target(move.steps, move.control, "*"), move.round)
            alike = self._count((page, path, label, use))
            if self._count((page, path, use)) > _MOST_IN_ONE_SHAPE:
                return None
        elif page == "alarm":
            alike = self._count((page, re.sub(r"[0-9a-f-]{8,}|\d+", "", name), len(move.steps)))
        if alike > _MOST_ALIKE:
            return None
        delay = self._count(page) // _MOVES_IN_A_ROUND + (alike > _FIRST_ALIKE)
        return replace(move, round=move.round + delay)

    def _count(self, kind: Hashable) -> int:
        self._counts[kind] += 1
        return self._counts[kind]

    def next(self, is_at_hand: Callable[[Move], bool]) -> Move | None:
        """The earliest round's, and one of the whole round before it if that saves going to another page."""
        if not self.pending:
            return None
        earliest = min(move.round for move in self.pending)
        near = [move for move in self.pending if move.round < int(earliest) + 1 and is_at_hand(move)]
        return min(near or self.pending, key=lambda move: move.round)
