"""A trace as a report shows it: each step with its picture, and what it has changed."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any

from engines.events import WEB_STORAGE_AREAS
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.expecting import has_words
from orchestrator.harness.actions.expecting_effects import ExpectError
from orchestrator.harness.actions.interacting import Type
from orchestrator.harness.actions.lifecycle import Reset, Update
from orchestrator.harness.passwords import Passwords
from orchestrator.json_values import ABSENT, apart, quoted_apart
from orchestrator.text import counted
from orchestrator.verify.compare.observed import Observed
from orchestrator.verify.record.own_actions import LastWait
from orchestrator.verify.record.trace import Observation, Source, Step, Trace, identity_of
from orchestrator.verify.result import Change, StepSeen
from orchestrator.verify.scenario import Line

_LONGEST_ROW, _MOST_ROWS = 300, 10
_LISTS = {"tabs": "tab", "requests": "request", "downloads": "download", "notifications": "notification"}


def timeline_of(trace: Trace, source: Source) -> tuple[StepSeen, ...]:
    """The steps of that source. What the wait at the trace's end has brought counts for the step before it."""
    shown, before, known_errors = [], dict[str, Any](), set[Hashable]()
    hide, steps = trace.passwords.hide, list(trace.steps)
    # A run that a check compares may go on after that wait.
    if end := next((at for at, step in enumerate(steps) if isinstance(step.action, LastWait)), None):
        wait, steps = steps[end].seen, steps[:end]
        steps[-1] = replace(steps[-1], seen=_with_wait(steps[-1].seen, wait))
    for step in steps:
        seen = step.seen
        # Before a value is cut, which could leave a part of a password.
        now = hide({**seen.effects, **seen.uncompared}) if seen.uncompared else {}
        if step.task.source is source and not (step.is_exploring and step.action == PassTime(0)):
            changes = (*_errors(trace, step, known_errors), *(_changes(before, now) if now else ()))
            shown.append(
                StepSeen(
                    trace.line_of(step),
                    step.task.line_number,
                    None if step.is_done else step.reason,
                    seen.screenshot,
                    tuple(replace(one, before=hide(one.before), after=hide(one.after)) for one in changes),
                    layout=seen.layout,
                    comparison=step.comparison,
                    is_in_doubt=step.is_in_doubt,
                    was_read=bool(now),
                )
            )
        before = now or before
        known_errors.update(map(identity_of, seen.errors))
    return tuple(shown)


def scenario_timeline(trace: Trace, lines: Sequence[Line]) -> tuple[StepSeen, ...]:
    """With the lines that were not run. No field has shown whether their texts are passwords, so each is hidden."""
    done = timeline_of(trace, Source.SCENARIO)
    unproved, left = Passwords(), lines[len(done) :]
    for line in lines[max(len(done) - 1, 0) :]:
        if isinstance(line.action, Type):
            unproved.add(line.action.text)
    actions = (replace(one.action, text="…") if isinstance(one.action, Type) else one.action for one in left)
    texts = (unproved.hide(trace.passwords.hide(action.line)) for action in actions)
    return (*done, *(StepSeen(text, line.number, was_run=False) for text, line in zip(texts, left, strict=True)))


def beside(steps: Sequence[StepSeen], title: str, others: Sequence[StepSeen]) -> tuple[StepSeen, ...]:
    """Each of `steps` with its like among `others`. Either run may have steps that the other lacks."""
    lines = SequenceMatcher(None, [one.line for one in steps], [one.line for one in others], autojunk=False)
    likes = {at + n: others[other + n] for at, other, size in lines.get_matching_blocks() for n in range(size)}
    return tuple(replace(one, other_run=(title, likes[at])) if at in likes else one for at, one in enumerate(steps))


def _with_wait(seen: Observation, wait: Observation) -> Observation:
    errors, repeated = (*seen.errors, *wait.errors), (*seen.repeated_errors, *wait.repeated_errors)
    layout = wait.layout
    if layout and seen.layout and seen.layout.in_view == layout.in_view:
        layout = replace(layout, target=seen.layout.target)
    return replace(wait, errors=errors, repeated_errors=repeated, layout=layout)


def _errors(trace: Trace, step: Step, known: set[Hashable]) -> Iterator[Change]:
    """`known` are those of earlier steps. One that the extension went on to catch is left out."""
    standing = set(map(identity_of, trace.problems.errors))
    expectations = [one.action for one in trace.steps if one.is_done and isinstance(one.action, ExpectError)]
    expected = [one.text for one in expectations if not (one.absent or one.host)]
    # A new installation takes over the errors so far.
    is_anew = isinstance(step.action, Reset | Update)
    new = {identity_of(one): one for one in step.seen.errors if not (is_anew and identity_of(one) in known)}
    again = {identity_of(one): one for one in step.seen.repeated_errors if identity_of(one) in known}
    for identity, note in (again | new).items():
        if any(has_words(note.message, text) for text in expected):
            yield Change("expected error", "", note.headline)
        elif identity in standing:
            yield Change("error again" if identity in known else "error", "", note.headline, is_error=True)


def _changes(before: Observed, now: Observed) -> Iterator[Change]:
    for area, values in now["storage"].items():
        yield from _stored(f"storage.{area}", before.get("storage", {}).get(area, {}), values)
    for area in WEB_STORAGE_AREAS:
        yield from _stored(area, before.get(area, {}), now[area])
    earlier = before.get("surfaces", {})
    for name, page in now["surfaces"].items():
        if name in earlier:
            yield from _text(earlier[name]["text"].split("\n"), page["text"].split("\n"))
        else:
            yield Change("now showing", "", "host page" if name == "content" else name)
    for name in ("badge", "clipboard"):
        if before.get(name, "") != now[name]:
            yield _change(name, [before.get(name, "")], [now[name]])
    for name, noun in _LISTS.items():
        was, is_now = Counter[str](before.get(name, ())), Counter[str](now[name])
        # A request is never undone, but the oldest are forgotten.
        gone, new = [] if name == "requests" else list((was - is_now).elements()), list((is_now - was).elements())
        if gone or new:
            yield _change(noun, gone, new)


def _stored(where: str, before: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[Change]:
    for key in sorted(before.keys() | now.keys()):
        was, is_now = before.get(key, ABSENT), now.get(key, ABSENT)
        if isinstance(was, dict) and isinstance(is_now, dict):
            yield from _stored(f"{where}.{key}", was, is_now)
        elif was != is_now or isinstance(was, bool) != isinstance(is_now, bool):
            first, second = quoted_apart(was, is_now)
            yield Change(f"{where}.{key}", "" if was is ABSENT else first, "" if is_now is ABSENT else second)


def _text(before: list[str], now: list[str]) -> Iterator[Change]:
    for kind, start, end, new_start, new_end in SequenceMatcher(None, before, now).get_opcodes():
        if kind != "equal":
            yield _change("text", before[start:end], now[new_start:new_end])


def _change(what: str, gone: Sequence[str], new: Sequence[str]) -> Change:
    """A long row is cut around the place at which it differs from the one that it replaces."""

    def written(rows: Sequence[str], others: Sequence[str]) -> str:
        cut = [apart(row, "".join(others[at : at + 1]), _LONGEST_ROW)[0] for at, row in enumerate(rows[:_MOST_ROWS])]
        more = [f"… and {counted(len(rows) - _MOST_ROWS, 'more row')}"] if rows[_MOST_ROWS:] else []
        return "\n".join([*cut, *more])

    return Change(what, written(gone, new), written(new, gone))
