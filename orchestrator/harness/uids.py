"""Names for the nodes of a snapshot, shared by the browsers wherever their trees agree."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from engines.errors import NoMatch, StaleUid
from engines.page import Locator, Page
from engines.snapshot import Row
from orchestrator.browsers import Browser

_UID = re.compile(r"\[?(\d+)_(\d+)\]?")


class Uids:
    def __init__(self) -> None:
        self.snapshot = 0
        self._pages: dict[Browser, Page] = {}
        self._refs: dict[Browser, dict[str, str]] = {}

    def assign(
        self, snapshots: Mapping[Browser, tuple[Page, Sequence[Row]]], number: int | None = None
    ) -> dict[Browser, list[str]]:
        """Begin a new snapshot, by default with the next number, and return the uid of each of its rows."""
        self.snapshot = number or self.snapshot + 1
        numbers: dict[Browser, list[int]] = {}
        first: Sequence[Row] | None = None
        for name, (_, rows) in snapshots.items():
            matches = dict(_matching_rows(first, rows)) if first else {}
            spare = iter(range(len(first or ()) + 1, len(first or ()) + len(rows) + 1))
            numbers[name] = [matches[index] + 1 if index in matches else next(spare) for index in range(len(rows))]
            first = first or rows
        uids = {name: [f"{self.snapshot}_{number}" for number in found] for name, found in numbers.items()}
        self._pages = {name: page for name, (page, _) in snapshots.items()}
        self._refs = {
            name: {uid: row.ref for uid, row in zip(uids[name], rows, strict=True)}
            for name, (_, rows) in snapshots.items()
        }
        return uids

    def locate(self, target: str, browser: Browser) -> tuple[Page | None, Locator]:
        """A uid brings the page that it was seen on; a selector brings none."""
        found = _UID.fullmatch(target.strip())
        if not found:
            return None, Locator(selector=target)
        uid = f"{found[1]}_{found[2]}"
        if int(found[1]) != self.snapshot:
            raise StaleUid(f"{uid} is not from the latest snapshot. Run `preview-describe` again.")
        if uid not in self._refs.get(browser, {}):
            raise NoMatch(f"The latest snapshot has no {uid} in this engine.")
        return self._pages[browser], Locator(ref=self._refs[browser][uid], uid=uid)


def _matching_rows(first: Sequence[Row], second: Sequence[Row]) -> Iterator[tuple[int, int]]:
    """Pairs of a row in `second` and the same node in `first`: alike, or between those, alike in role."""
    keys = [[(row.role, row.name) for row in rows] for rows in (first, second)]
    # The common start is most often everything, and matching it by difflib takes quadratic time.
    same = next((at for at, (a, b) in enumerate(zip(*keys, strict=False)) if a != b), min(map(len, keys)))
    yield from ((index, index) for index in range(same))
    for tag, start, end, other, other_end in SequenceMatcher(None, keys[0][same:], keys[1][same:]).get_opcodes():
        if tag == "equal" or (tag == "replace" and end - start == other_end - other):
            for here, there in zip(range(same + start, same + end), range(same + other, same + other_end), strict=True):
                if first[here].role == second[there].role:
                    yield there, here
