"""The choices that a trace's steps made in the extension's pages, and where each was stored."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from engines.events import BACKGROUND, GUEST
from engines.page_controls import PageControl
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.expecting_elements import ExpectChecked, ExpectValue
from orchestrator.harness.actions.interacting import Click, Press, Type
from orchestrator.harness.actions.showing import Navigate, Open
from orchestrator.json_values import ABSENT, quoted
from orchestrator.notes import Note
from orchestrator.verify.checks.saving.controls import (
    TEXT_KINDS,
    State,
    identity_of,
    is_radio,
    is_save_button,
    may_be_a_setting,
    state_of,
    words_of,
)
from orchestrator.verify.checks.saving.views import TAB, has_pending_timer, plain_task
from orchestrator.verify.compare.stored import Path, can_be_chosen, leaves
from orchestrator.verify.record.forms import Form
from orchestrator.verify.record.observer import MESSAGES
from orchestrator.verify.record.own_actions import LastWait
from orchestrator.verify.record.trace import Look, Step, Tasks, Trace

_NO_FORM = Form({})
_MADE_UP_KEY = re.compile(r"\d{6}|[0-9a-f]{8}-")
_ON_OR_OFF = (True, False, "true", "false", "on", "off", "yes", "no", "0", "1", ABSENT)
# A page may show per cent, seconds or minutes, and store a fraction or milliseconds.
_UNITS = (0.01, 60, 1000, 3600, 60_000, 3_600_000)
_SHORTEST_NAME = 4
_ASKS_THE_BACKGROUND = re.compile(rf"{MESSAGES.pattern}|\.getBackgroundPage$")


@dataclass(frozen=True)
class Choice:
    """The step `at` changed a control. The steps from there to `until`, which is not among them, may have saved it."""

    page: str
    control: PageControl
    """As the change left it."""
    before: State
    at: int
    until: int
    places: Mapping[Path, Any]
    """Where it was stored, and as what."""
    places_in_rows: Mapping[Path, Any] = field(default_factory=dict)
    """The same for a control that edits one value of a list's row. It then has no `places`."""

    @property
    def value(self) -> State:
        return state_of(self.control)

    @property
    def name(self) -> str:
        label = self.control.label
        return quoted(label) if label and label not in ("on", self.control.value) else self.control.selector

    @property
    def expectation(self) -> ExpectChecked | ExpectValue:
        target, value = self.control.selector, self.value
        return ExpectChecked(target, absent=not value) if isinstance(value, bool) else ExpectValue(target, value)


class Recording:
    """A trace whose steps have read the form. Steps are named by their index."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.steps = trace.steps
        self.forms = [step.seen.form or _NO_FORM for step in trace.steps]
        self._stored: dict[tuple[int, bool], dict[Path, Any]] = {}

    def stored(self, index: int, *, within_lists: bool = False) -> Mapping[Path, Any]:
        if (index, within_lists) not in self._stored:
            self._stored[index, within_lists] = leaves(self.forms[index].stored, within_lists=within_lists)
        return self._stored[index, within_lists]

    def value_at(self, index: int, path: Path) -> Any:
        stored = self.stored(index)
        return stored[path] if path in stored else self.stored(index, within_lists=True).get(path, ABSENT)

    def holds(self, index: int, choice: Choice) -> bool:
        return all(self.value_at(index, path) == value for path, value in choice.places.items())

    def shown(self, index: int, choice: Choice) -> PageControl | None:
        """Its control after that step, if its page is on show over the same site."""
        is_same_site = self.steps[index].seen.host_url == self.steps[choice.at].seen.host_url
        controls = self.forms[index].controls if is_same_site and self.forms[index].page == choice.page else ()
        return next((one for one in controls if identity_of(one) == identity_of(choice.control)), None)

    def at_first(self, choice: Choice) -> State:
        """What its control showed before it was first changed."""
        own = (one for one in self.choices if one.page == choice.page and one.control.path == choice.control.path)
        return next(own, choice).before

    def used(self, index: int) -> PageControl | None:
        """The control that the step acted on, as it was before."""
        step = self.steps[index]
        target = getattr(step.action, "target", None) if step.is_done and index else None
        return next((one for one in self.forms[index - 1].controls if one.selector == target), None)

    def is_saving(self, index: int) -> bool:
        used = self.used(index)
        return bool(used and is_save_button(used))

    def opening(self, index: int) -> int:
        """The step that opened the page that was on show then."""
        return next((at for at in range(index, 0, -1) if isinstance(self.steps[at].action, Open)), 0)

    def is_wait(self, index: int) -> bool:
        """After one, a page has had the time to fill in its controls."""
        step = self.steps[index]
        is_quiet = step.is_done and not (step.unfinished_work or step.seen.has_work_left)
        return isinstance(step.action, PassTime | LastWait) and is_quiet

    def has_messaged(self, choice: Choice) -> bool:
        return any(MESSAGES.search(call) for step in self.steps[choice.at : choice.until] for call in step.seen.calls)

    def changed(self, before: int, after: int) -> dict[Path, Any]:
        """What is stored otherwise after the later step, without clocks and ids."""
        old, new = self.stored(before), self.stored(after)
        differing = (path for path in {**old, **new} if old.get(path, ABSENT) != new.get(path, ABSENT))
        values = {path: new.get(path, ABSENT) for path in differing if not _MADE_UP_KEY.search(" ".join(path))}
        return {path: value for path, value in values.items() if can_be_chosen(value)}

    @cached_property
    def choices(self) -> list[Choice]:
        return [choice for index in range(len(self.steps)) if (choice := self._choice_at(index))]

    def way_to(self, index: int) -> range:
        """From opening its page to that step, or to the first change if that comes earlier."""
        start = self.opening(index)
        changes = (at for at in range(start, index + 1) if (one := self.used(at)) and may_be_a_setting(one))
        return range(start, next(changes, index + 1))

    def steps_of(self, choice: Choice) -> list[int]:
        """A Save before the change is needed only to tell which stored value is a box's."""
        is_plain = choice.control.checked is None or any(_is_named_for(at[-1], choice.control) for at in choice.places)
        way = (at for at in self.way_to(choice.at) if not (is_plain and self.is_saving(at)))
        return [*way, *range(choice.at, choice.until)]

    def tasks(self, indices: Iterable[int]) -> Tasks:
        """Those steps as a list of their own, over the same site, and without any that had no effect."""
        chosen = set(indices)
        sites = [at for at in range(min(chosen)) if isinstance(self.steps[at].action, Navigate)][-1:]
        return tuple(plain_task(self.steps[at]) for at in sorted({*sites, *chosen}) if self._matters(at))

    def _matters(self, index: int) -> bool:
        step = self.steps[index]
        if isinstance(step.action, PassTime):
            return has_pending_timer(self.steps[index - 1]) or Look.EXPORT in step.task.look
        if step.action == TAB:
            return bool(step.seen.calls or self.changed(index - 1, index) or has_pending_timer(step))
        return step.is_done and step.is_exploring and not isinstance(step.action, LastWait)

    def _choice_at(self, at: int) -> Choice | None:
        used, page = self.used(at), self.forms[at - 1].page
        if not (used and page and may_be_a_setting(used) and isinstance(self.steps[at].action, Click | Type)):
            return None
        now = next((one for one in self.forms[at].controls if one.path == used.path), None)
        if not now or now.invalid or state_of(now) == state_of(used) or self._has_moved_others(at, now):
            return None
        until = next((index for index in range(at + 1, len(self.steps)) if not self._saves(index)), len(self.steps))
        if not self.steps[until - 1].seen.form:
            return None
        places = dict(_places_of(now, used.value, self.stored(at - 1), self.changed(at - 1, until - 1)))
        in_rows = {} if places else self._edited_in_a_row(at, until, used, now)
        return Choice(page, now, state_of(used), at, until, places, in_rows)

    def _edited_in_a_row(self, at: int, until: int, before: PageControl, now: PageControl) -> dict[Path, Any]:
        """The one stored value that has changed, if it lies in a list that has gained and lost nothing."""
        old, new = (self.stored(index, within_lists=True) for index in (at - 1, until - 1))
        edited = [path for path in new if old.get(path) != new[path] and can_be_chosen(new[path])]
        if old.keys() != new.keys() or len(edited) != 1 or edited[0] in self.stored(until - 1):
            return {}
        value, typed = new[edited[0]], getattr(self.steps[at].action, "text", "")
        if now.checked is not None:
            is_place = _is_a_switch(old[edited[0]], value, now)
        else:
            # A field for a shortcut shows the last key's name, and stores its code.
            records_a_key = before.value and now.value and now.value not in typed and "keydown" in now.events
            is_place = bool(_is_same(value, now.value) or str(value).lower() == now.value or (records_a_key and value))
        return {edited[0]: value} if is_place else {}

    def _saves(self, index: int) -> bool:
        step = self.steps[index]
        is_save = isinstance(step.action, Click) and (not step.is_done or self.is_saving(index))
        return is_save or isinstance(step.action, Press | PassTime | LastWait)

    def _has_moved_others(self, at: int, changed: PageControl) -> bool:
        """As a preset or "Select all" does, which need not be remembered itself."""
        before = {one.path: state_of(one) for one in self.forms[at - 1].controls if may_be_a_setting(one)}
        moved = (one for one in self.forms[at].controls if before.get(one.path, state_of(one)) != state_of(one))
        return any(
            one.path != changed.path
            and not (is_radio(one) and is_radio(changed))
            and not (one.checked is None and one.value == changed.value)
            for one in moved
        )


def spoken(state: State) -> str:
    return ("on" if state else "off") if isinstance(state, bool) else quoted(state) if state else "empty"


def place_name(path: Path) -> str:
    return ".".join(("localStorage", *path[1:]) if path[0] == "localstorage" else ("storage", *path))


def first_error_at(steps: Sequence[Step], harmless: Iterable[Note] = ()) -> float:
    """An error is a finding of its own, and explains what follows. The background's does only if a page asks it."""
    is_asked = any(_ASKS_THE_BACKGROUND.search(call) for step in steps if step.seen.surface for call in step.seen.calls)
    aside = (GUEST,) if is_asked else (GUEST, BACKGROUND)
    known = {one.location for one in harmless if one.location and not one.doubt}
    errors = ((at, one) for at, step in enumerate(steps) for one in step.seen.errors)
    return next((at for at, one in errors if one.realm not in aside and one.location not in known), math.inf)


def errors_in(steps: Iterable[Step]) -> list[Note]:
    return [one for step in steps for one in step.seen.errors]


def _places_of(
    control: PageControl, earlier: str, before: Mapping[Path, Any], changed: Mapping[Path, Any]
) -> Iterator[tuple[Path, Any]]:
    """A count of clicks, a history or a list that the value was added to is no place of a setting."""
    for path, value in changed.items():
        is_named, old = _is_named_for(path[-1], control), before.get(path, ABSENT)
        if control.kind in TEXT_KINDS:
            is_place = _is_text(value, control)
        elif control.checked is None or control.kind == "radio":
            was_refused = control.kind == "select" and _is_same(value, earlier)
            is_place = _is_same(value, control.value) or (is_named and not was_refused and _stands_for(value, control))
        else:
            # The first save may write every default.
            is_alone = old is not ABSENT or len(changed) == 1
            is_place = is_named or (is_alone and _is_a_switch(old, value, control))
        if is_place:
            yield path, value


def _is_named_for(key: str, control: PageControl) -> bool:
    own_id = "" if ">" in control.path else control.path
    key, *names = (words_of(one).replace(" ", "") for one in (key, own_id, control.name, control.label))
    pairs = (sorted((key, name), key=len) for name in names if name)
    return any(short == long or (len(short) >= _SHORTEST_NAME and short in long) for short, long in pairs)


def _is_text(value: Any, field: PageControl) -> bool:
    if isinstance(value, list):
        return value == field.value.splitlines() and field.kind == "textarea"
    return _is_same(value, field.value)


def _is_same(value: Any, shown: str) -> bool:
    return value == shown or (not isinstance(value, bool) and _as_number(value) == _as_number(shown))


def _stands_for(value: Any, control: PageControl) -> bool:
    """A number that is stored as another may have been refused, unless its field says that it takes it."""
    if control.kind != "number":
        return not isinstance(value, list)
    is_least = _as_number(control.value) == 0 == _as_number(control.limits[0])
    return is_least or any(math.isclose(_as_number(value), _as_number(control.value) * unit) for unit in _UNITS)


def _is_a_switch(old: Any, value: Any, box: PageControl) -> bool:
    if isinstance(value, list):
        earlier = old if isinstance(old, list) else []
        differing = [one for one in (*earlier, *value) if (one in earlier) != (one in value)]
        return len(differing) == 1 and isinstance(differing[0], str) and can_be_chosen(differing[0])
    if type(value) is int:
        return value == box.checked and type(old) is int
    return (old in _ON_OR_OFF and value in _ON_OR_OFF) or (
        isinstance(value, str) and can_be_chosen(value) and value.isalpha()
    )


def _as_number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
