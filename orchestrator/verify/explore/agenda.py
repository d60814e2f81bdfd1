"""The moves that are still to be made, and which comes next."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

from orchestrator.verify.explore.moves import AGAIN, Move
from orchestrator.verify.explore.page_moves import is_field, with_target
from orchestrator.verify.record.offers import without_numbers

# The costs that order the moves, in actions.
_A_ROUND, _GOING_ELSEWHERE = 10, 8
_KEPT_AFTER_NEW_CODE = 0.6
# Controls are alike when they share their listeners and their place in the page, as a list's rows do. Of those that a
# move has added only a few are used, or a list that grows would never let the agenda end.
_FIRST_ALIKE, _MOST_ADDED_ALIKE, _MOST_ALIKE = 2, 4, 40
_FIELDS_OF_A_FORM = 8
_LONGEST_DELAY = 1.75


class Agenda:
    def __init__(self, is_wanted: Callable[[Move], bool]) -> None:
        self.pending: list[Move] = []
        self.left_out: dict[Hashable, list[Move]] = {}
        """Those past the limit, by what they are like."""
        self._is_wanted = is_wanted
        self._known: set[Hashable] = set()
        self._counts: Counter[Hashable] = Counter()
        self._spent: dict[Hashable, float] = {}

    def add(self, moves: Iterable[Move], cause: Move | None = None) -> None:
        """What a move has just brought about comes first, while it is on show."""
        unknown = (replace(move, cause=move.cause or cause) for move in moves if move.key not in self._known)
        new = list(filter(None, map(self._admitted, unknown)))
        self.pending = [*new, *self.pending] if cause else [*self.pending, *new]

    def take(self, move: Move) -> None:
        """It may come from another browser's agenda."""
        self._known.add(move.key)
        self.pending = [one for one in self.pending if one.key != move.key]

    def forget(self, move: Move) -> None:
        """Another browser's move, which this one may be offered later."""
        self._known.discard(move.key)

    def charge(self, move: Move, actions: int, *, has_run_new_code: bool) -> None:
        """A way in keeps its turn while it runs new code."""
        spent = self._spent.get(move.way_in, 0)
        self._spent[move.way_in] = spent * _KEPT_AFTER_NEW_CODE + 1 if has_run_new_code else spent + actions

    def next(self, is_at_hand: Callable[[Move], bool], *, is_time_short: bool = False) -> Move | None:
        """From the way in that has had least. Repeats wait for all first moves, unless the time is short."""

        def cost(move: Move) -> float:
            return self._spent.get(move.way_in, 0) + _A_ROUND * move.round + _GOING_ELSEWHERE * (not is_at_hand(move))

        earliest = min((move.round for move in self.pending), default=0)
        limit = AGAIN if earliest < AGAIN else int(earliest - AGAIN) + AGAIN + 1
        return min((move for move in self.pending if move.round < limit or is_time_short), key=cost, default=None)

    def _admitted(self, move: Move) -> Move | None:
        self._known.add(move.key)
        if not self._is_wanted(move):
            return None
        if not (move.needs and (move.control or move.needs[0] == "alarm")) or move.variation:
            return move
        page, control = move.needs[0], move.control
        if control:
            use = with_target(move.actions, control, "*"), move.round
            shape: Hashable = page, without_numbers(control.path), control.listeners, use
            in_shape, alike = self._count(shape), self._count((shape, without_numbers(control.hint)))
            # One that runs no listener of its own, or none that an earlier control lacked, is unlikely to run new code.
            is_button = control.kind in ("button", "link", "other")
            known = (
                self._count((page, control.listeners, control.kind, use)) if control.listeners or not is_button else 0
            )
            delay = max(known - (_FIELDS_OF_A_FORM if is_field(control) else _FIRST_ALIKE), 0) / 4
            # A page's tabs share a listener, and each shows other controls.
            delay = 0 if control.role == "tab" else delay
        else:
            shape, delay = (page, without_numbers(str(move.needs[1])), len(move.actions)), 0
            in_shape = alike = self._count(shape)
        is_added = bool(move.cause and move.cause.needs) or not control
        if in_shape > _MOST_ALIKE or (is_added and alike > _MOST_ADDED_ALIKE):
            self.left_out.setdefault(shape, []).append(move)
            return None
        return replace(move, round=move.round + min(delay + (alike > _FIRST_ALIKE), _LONGEST_DELAY))

    def _count(self, kind: Hashable) -> int:
        self._counts[kind] += 1
        return self._counts[kind]
