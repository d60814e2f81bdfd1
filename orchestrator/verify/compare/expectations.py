"""A difference as a scenario's expectation, which only one of the browsers meets."""

import json
import re
from collections.abc import Sequence

from orchestrator.harness.actions.expecting import Expectation, ExpectStorage, ExpectText
from orchestrator.harness.actions.expecting_effects import (
    ExpectBadge,
    ExpectClipboard,
    ExpectDownload,
    ExpectNotification,
    ExpectRequest,
    ExpectTab,
)
from orchestrator.json_values import ABSENT
from orchestrator.verify.compare.observed import LISTS, Observed, as_rows
from orchestrator.verify.compare.texts import VARIES
from orchestrator.verify.compare.values import Mismatch

_LONGEST_EXPECTED = 120


def by_whole_rows(found: Mismatch, left: Sequence[Observed], right: Sequence[Observed]) -> Mismatch:
    """A list's difference as the rows that only one side has, in every run. Words alone would say less."""
    if found.where not in LISTS:
        return found
    lefts, rights = ([set(run[found.where].split("\n")) for run in runs] for runs in (left, right))
    own, others = (set.intersection(*mine).difference(*theirs) for mine, theirs in ((lefts, rights), (rights, lefts)))
    return Mismatch(found.where, as_rows(own), as_rows(others)) if as_rows(own | others) else found


def expectation_for(found: Mismatch) -> Expectation | None:
    """One that holds on one side only: for what the first has, or else against what the second has."""
    kind, _, rest = found.where.partition(".")
    if kind == "storage":
        area, _, path = rest.partition(".")
        key = re.sub(r"\[(\d+)]", r".\1", path)
        written = None if found.left is ABSENT else json.dumps(found.left, ensure_ascii=False)
        # A text is quoted only by the lines that differ.
        is_whole = written is None or not (VARIES in written or "\\n" in written or len(written) > _LONGEST_EXPECTED)
        return ExpectStorage(area, key, written, absent=written is None) if is_whole and key else None
    if kind == "badge":
        return ExpectBadge(str(found.left).replace(VARIES, "*"))
    own, others = (str(side).split("\n") for side in (found.left, found.right))
    only = [(line, False) for line in own if line not in others] + [(line, True) for line in others if line not in own]
    for line, absent in only:
        pattern = line.replace(VARIES, "*").replace("extension://self", "*")
        if kind in ("tabs", "requests", "downloads") and line:
            if kind == "requests":
                return ExpectRequest(pattern.split()[-1], absent=absent)
            return ExpectTab(pattern, absent=absent) if kind == "tabs" else ExpectDownload(pattern, absent=absent)
        words = max(re.split(f"{VARIES}|extension://self|EXTENSION_ID", line), key=len).strip()
        if 0 < len(words) <= _LONGEST_EXPECTED and words not in "\n".join(own if absent else others):
            if kind == "surfaces":
                return ExpectText(text=words, absent=absent)
            return (ExpectClipboard if kind == "clipboard" else ExpectNotification)(words, absent=absent)
    return None
