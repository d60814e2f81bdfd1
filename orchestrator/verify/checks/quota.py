"""What grows in `storage.sync` with each use will meet a quota, after which nothing more is saved."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.expecting import ExpectStorage
from orchestrator.harness.actions.filling import FillSync
from orchestrator.harness.actions.interacting import Press, Type
from orchestrator.harness.actions.lifecycle import Restart, Suspend
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import Navigate, UseTabs
from orchestrator.harness.network.site import HOME, anywhere_on
from orchestrator.harness.stored_values import SYNC_BYTES, SYNC_BYTES_PER_ITEM, SYNC_ITEMS, Path, bytes_of, parts_of
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Probe, Runs, runs_to_rule_out_chance
from orchestrator.verify.checks.support.ways import main_page, page_before, uses, way_to
from orchestrator.verify.record.own_actions import LastWait
from orchestrator.verify.record.rule_trial import TryRule
from orchestrator.verify.record.trace import Actions, Look, Step, Tasks, Trace, exploring_tasks

NAME = "quota"

Stored = Mapping[str, Any]

_WAIT = PassTime(2)
# So that what it keeps only for a while has gone.
_MONTHS = PassTime(100 * 86_400)
# Few users add more. One key for each entry is the usual remedy, and leaves room for hundreds.
_MOST_USES_OF_AN_ITEM, _MOST_USES_OF_THE_AREA = 1000, 200
_MOST_EXPERIMENTS = 3
_DISTINCT = {
    "example": "example number {} of a few words",
    "example.com": "site-{}.example.com",
    "https://example.com/": "https://site-{}.example.com/a/page",
    "reader@example.com": "reader-{}@example.com",
}
_ADVICE = (
    "The browser then refuses each write. Keep it in storage.local, or keep only the latest entries. "
    "One key for each small entry leaves room for 512."
)


def experiments(explored: Sequence[Trace]) -> Iterator[Tasks]:
    wanted: dict[Path, Tasks] = {}
    for trace in explored:
        for at, steps in ((0, trace.steps[:1]), *uses(trace)):
            before, after = _synced_after(trace.steps[:at]), _synced_after(trace.steps[: at + len(steps)])
            if before is not after and _can_be_repeated(trace, at):
                for path in [one for one in _grown(before, after) if not _is_edited_as_a_whole(trace, at, one)][:2]:
                    # The first step installs it too, and may only have stored its defaults.
                    key = path if at else ("", *path)
                    wanted.setdefault(key, exploring_tasks(_using_until_full(trace, at, path)))
    return islice((wanted[key] for key in sorted(wanted, key=lambda key: key[:1] == ("",))), _MOST_EXPERIMENTS)


def _synced_after(steps: Sequence[Step]) -> Stored:
    for step in reversed(steps):
        if storage := step.seen.effects.get("storage") or step.seen.storage:
            return storage.get("sync", {})  # type: ignore[no-any-return]
    return {}


def _can_be_repeated(trace: Trace, at: int) -> bool:
    """A box or a drop-down has only so many choices."""
    action, page = trace.steps[at].action, page_before(trace.steps, at)
    kinds = {one.kind for one in page.controls if one.selector == getattr(action, "target", None)} if page else set()
    return not isinstance(action, Restart | TryRule) and kinds.isdisjoint(("checkbox", "radio", "select"))


def _is_edited_as_a_whole(trace: Trace, at: int, path: Path) -> bool:
    """The list took a text area's lines, and was empty again once that had been emptied and saved."""

    def stored_after(index: int) -> Any:
        return dict(parts_of(_synced_after(trace.steps[: index + 1]))).get(path)

    page = page_before(trace.steps, at)
    areas = (one for one in (page.controls if page else ()) if one.kind == "textarea" and one.value)
    if not (area := next((one for one in areas if one.value.splitlines() == stored_after(at)), None)):
        return False
    emptyings = (index for index in range(at, len(trace.steps)) if trace.steps[index].action == Type(area.selector, ""))
    return any(stored_after(index + 1) == [] for index in emptyings)


def _sizes(stored: Stored) -> dict[Path, int]:
    return {path: len(part) for path, part in parts_of(stored) if isinstance(part, dict | list)}


def _size_of(part: Any) -> int:
    return len(part) if isinstance(part, dict | list) else 0


def _grown(before: Stored, after: Stored) -> list[Path]:
    """The lists that have gained entries, the objects that have gained one, and last the area if it fills quickly."""
    earlier = _sizes(before)
    gains = ((path, part, size - earlier.get(path, 0)) for path, part in parts_of(after) if (size := _size_of(part)))
    parts = {path: part for path, part, gain in gains if path and (gain == 1 or (gain > 1 and isinstance(part, list)))}
    lists = [path for path, part in parts.items() if isinstance(part, list)]
    # The innermost first, since a new object of one key may only hold what grows. A list's entries are its own.
    grown = [path for path in reversed(parts) if not any(path[: len(one)] == one != path for one in lists)]
    new = {key: value for key, value in after.items() if key not in before and re.search(r"\d|example", key)}
    return [*grown, *([()] if new and _uses_of_the_area(bytes_of(new), len(new)) <= _MOST_USES_OF_THE_AREA else [])]


def _uses_of_the_area(bytes_of_one: int, items_of_one: int) -> float:
    return min(SYNC_BYTES / bytes_of_one, SYNC_ITEMS / items_of_one)


def _using_until_full(trace: Trace, at: int, path: Path) -> Actions:
    first, second, last = (_use(trace, at, number) for number in (1, 2, 3))
    # The stop makes a background that keeps a copy of the list read it again.
    return (*first, *second, FillSync(".".join(path) or None), _MONTHS, Suspend(), *last)


def _use(trace: Trace, at: int, number: int) -> Actions:
    """With values, or else on a page, that no other use has."""
    action = trace.steps[at].action
    is_visit = not at or isinstance(action, Navigate | UseTabs)
    actions = () if is_visit else (*way_to(trace.steps, at), action)
    distinct = tuple(_distinct(one, number) for one in actions if not isinstance(one, Suspend))
    is_typed = any(isinstance(one, Type) and one not in actions for one in distinct)
    if not is_typed and not any(isinstance(one, Navigate) for one in actions):
        distinct = (Navigate(_another_page(trace, number)), *distinct)
    # A field that is saved as it is left.
    return (*distinct, *([Press(("Tab",))] if isinstance(action, Type) else []), _WAIT)


def _distinct(action: Action[Outcome], number: int) -> Action[Outcome]:
    is_free = isinstance(action, Type) and action.text in _DISTINCT
    return (
        replace(action, text=_DISTINCT[action.text].format(number)) if isinstance(action, Type) and is_free else action
    )


def _another_page(trace: Trace, number: int) -> str:
    """On another site, if its content scripts run there too."""
    main, visits = main_page(trace), trace.steps[0].seen.visits
    other = anywhere_on(f"https://site-{number}.test/")
    runs_there = all(one.runs_on(other) for one in (visits.scripts if visits else ()) if one.runs_on(main))
    return other if main == HOME and runs_there else f"{main}{'&' if '?' in main else '?'}page={number}"


@dataclass(frozen=True)
class _Growth:
    entries: int
    bytes: int


def _growths(steps: Sequence[Step], path: Path) -> list[_Growth]:
    """For each step but the first that has added to it."""
    states = (_synced_after([step]) for step in steps)
    measured = ((_sizes(one).get(path, 0), bytes_of(_counted(one, path))) for one in states)
    growths = (_Growth(after[0] - before[0], after[1] - before[1]) for before, after in pairwise(measured))
    return [one for one in growths if one.entries > 0 and one.bytes > 0]


def _counted(stored: Stored, path: Path) -> Stored:
    """What counts towards the quota that `path` will meet."""
    return {key: value for key, value in stored.items() if not path or key == path[0]}


def probes(trace: Trace) -> Iterator[Probe]:
    """The same steps with no room left for the last use."""
    if _finding(trace):
        tasks = (
            replace(one, action=replace(one.action, full=True)) if isinstance(one.action, FillSync) else one
            for one in trace.tasks
        )
        yield Probe(tuple(tasks), replace(trace.conditions, is_out_of_room=True))


def findings(runs: Runs) -> Iterator[Finding]:
    for browser, traces in runs.traces.items():
        first, *others = map(_finding, traces)
        when_full = (runs.probed[browser, probe][0] for probe in probes(traces[0]))
        if first and all(others) and not any(_falls_back(full, traces[0]) for full in when_full):
            yield first


def _falls_back(full: Trace, with_room: Trace) -> bool:
    """Whether it moves what `storage.sync` has refused to `storage.local`."""
    now, otherwise = (bytes_of((one.steps[-1].seen.storage or {}).get("local", {})) for one in (full, with_room))
    return now - otherwise > SYNC_BYTES_PER_ITEM / 2


def _finding(trace: Trace) -> Finding | None:
    steps, start = trace.steps, trace.exploring_starts_at
    at = next((at for at, step in enumerate(steps) if step.is_exploring and isinstance(step.action, FillSync)), None)
    if at is None or not steps[at].is_done:
        return None
    key, filled = vars(steps[at].action)["key"] or "", _synced_after([steps[at]])
    path = next((path for path in _sizes(filled) if ".".join(path) == key), None)
    if path is None or _sizes(filled)[path] <= _sizes(_synced_after(steps[:at])).get(path, 0):
        return None
    # That it still grows when it is nearly full shows that nothing caps it.
    early, late = _growths(steps[start - 1 : at], path), _growths(steps[at:], path)
    if len(early) < 2 or not late or _sizes(_synced_after(steps)).get(path, 0) <= _sizes(filled)[path]:
        return None
    one = early[-1]
    if path:
        others = bytes_of(_counted(_synced_after(steps[:at]), path)) - one.bytes * len(early)
        count, most = (SYNC_BYTES_PER_ITEM - others) / one.bytes, _MOST_USES_OF_AN_ITEM
        what, quota = f"storage.sync.{key}", f"the quota of {SYNC_BYTES_PER_ITEM:,} bytes for one item"
    elif _has_an_index(steps[start - 1], steps[at - 1]):
        return None
    else:
        count, most = _uses_of_the_area(one.bytes, one.entries), _MOST_USES_OF_THE_AREA
        what, quota = "storage.sync", f"its quota of {SYNC_BYTES:,} bytes or {SYNC_ITEMS} items"
    if count > most:
        return None
    # Random ids differ in length, and the message must not.
    about = int(float(f"{count:.{1 if steps[-1].seen.has_used_randomness else 2}g}"))
    message = f"{what} grows with each use, and nothing limits it. It will meet {quota} after about {about} uses."
    calls = steps[-1].seen.storage_calls
    write = calls and calls.last_write("sync")
    file, line = (write.file, write.line) if write else (None, None)
    return Finding(
        Note(message, "hands", file=file, line=line, explanation=_ADVICE, kind=NAME),
        (trace,),
        len(steps),
        frozenset([path[:1]]),
        Level.ERROR_IF_STRICT,
        runs_to_rule_out_chance(trace),
        last_line=ExpectStorage("sync" if key else None, key or "sync", absent=True, at_least=_sizes(filled)[path] + 1),
        guesses=_guesses(steps[start - 1 :]),
    )


def _guesses(steps: Sequence[Step]) -> tuple[Tasks, ...]:
    """First without the stop, and the waits in which nothing was stored. `steps` begin ahead of the first use."""
    done = [
        (step, before) for before, step in pairwise(steps) if step.is_done and not isinstance(step.action, LastWait)
    ]
    needed = (
        step.task
        for step, before in done
        if not isinstance(step.action, PassTime | Suspend) or _synced_after([step]) != _synced_after([before])
    )
    return tuple(needed), tuple(step.task for step, _ in done)


def _has_an_index(before: Step, after: Step) -> bool:
    """A list of its keys. It may cap those, and would not know of our copies."""
    earlier, later = (_sizes(step.seen.storage or {}) for step in (before, after))
    return any(
        len(path) == 2 and size > earlier.get(path, 0) + 1 and _is_no_entry(path, after) for path, size in later.items()
    )


def _is_no_entry(path: Path, step: Step) -> bool:
    return path[0] != "sync" or not re.search(r"\d|example", path[1])


CHECK = Check(
    NAME,
    findings,
    probes,
    finds={Level.ERROR_IF_STRICT: "A stored item grows towards a limit that it will hit."},
    each_step=Look.STORAGE | Look.STORAGE_CALLS,
    experiments=experiments,
)
