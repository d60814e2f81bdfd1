"""A trace as a report shows it: each step with its picture, and what it has changed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any

from orchestrator.harness.actions.clock import PassTime
from orchestrator.json_values import ABSENT, quoted
from orchestrator.verify.compare.observed import Observed
from orchestrator.verify.record.own_actions import LastWait
from orchestrator.verify.record.trace import Source, Step, Trace
from orchestrator.verify.result import Change, StepSeen

_MOST_CHANGES = 12
_LISTS = {"tabs": "tab", "requests": "request", "downloads": "download", "notifications": "notification"}


def timeline_of(trace: Trace, source: Source) -> tuple[StepSeen, ...]:
    """The steps of that source. What the wait at the trace's end has brought counts for the step before it."""
    shown, before = [], dict[str, Any]()
    hide, steps = trace.passwords.hide, list(trace.steps)
    # A run that a check compares may go on after that wait.
    if end := next((at for at, step in enumerate(steps) if isinstance(step.action, LastWait)), None):
        wait, steps = steps[end].seen, steps[:end]
        steps[-1] = replace(steps[-1], seen=replace(wait, errors=(*steps[-1].seen.errors, *wait.errors)))
    for step in steps:
        if step.task.source is source and not (step.is_exploring and step.action == PassTime(0)):
            changes = [replace(one, before=hide(one.before), after=hide(one.after)) for one in _changes(before, step)]
            failure = None if step.is_done else step.reason
            picture, number = step.seen.screenshot, step.task.line_number
            shown.append(StepSeen(trace.line_of(step), number, failure, picture, tuple(changes[:_MOST_CHANGES])))
        before = dict(step.seen.effects or before)
    return tuple(shown)


def beside(steps: Sequence[StepSeen], title: str, others: Sequence[StepSeen]) -> tuple[StepSeen, ...]:
    """Each of `steps` with its like among `others`. Either run may have steps that the other lacks."""
    lines = SequenceMatcher(None, [one.line for one in steps], [one.line for one in others], autojunk=False)
    likes = {at + n: others[other + n] for at, other, size in lines.get_matching_blocks() for n in range(size)}
    return tuple(replace(one, other_run=(title, likes[at])) if at in likes else one for at, one in enumerate(steps))


def _changes(before: Observed, step: Step) -> Iterator[Change]:
    yield from (Change("error", "", one.text.partition("\n")[0]) for one in step.seen.errors)
    if not (now := step.seen.effects):
        return
    for area, values in now["storage"].items():
        yield from _stored(f"storage.{area}", before.get("storage", {}).get(area, {}), values)
    for name, page in now["surfaces"].items():
        if earlier := before.get("surfaces", {}).get(name):
            yield from _rows("text", earlier["text"], page["text"])
    for name in ("badge", "clipboard"):
        if before.get(name, "") != now[name]:
            yield Change(name, before.get(name, "")[:200], now[name][:200])
    for name, noun in _LISTS.items():
        yield from _rows(noun, before.get(name, ""), now[name])


def _stored(where: str, before: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[Change]:
    for key in sorted(before.keys() | now.keys()):
        was, is_now = before.get(key, ABSENT), now.get(key, ABSENT)
        if isinstance(was, dict) and isinstance(is_now, dict):
            yield from _stored(f"{where}.{key}", was, is_now)
        elif was != is_now:
            yield Change(f"{where}.{key}", *("" if one is ABSENT else quoted(one) for one in (was, is_now)))


def _rows(what: str, before: str, now: str) -> Iterator[Change]:
    was, is_now = (dict.fromkeys(text.split("\n")) for text in (before, now))
    gone, new = ("\n".join(row for row in own if row not in other) for own, other in ((was, is_now), (is_now, was)))
    if gone or new:
        yield Change(what, gone[:500], new[:500])
