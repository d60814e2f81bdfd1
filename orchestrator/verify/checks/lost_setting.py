"""A choice that was saved, and that its page does not show once it is reopened or the browser has restarted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from engines.events import BACKGROUND
from orchestrator.harness.actions.expecting import has_words
from orchestrator.harness.actions.lifecycle import Restart
from orchestrator.json_values import ABSENT
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Runs, runs_to_rule_out_chance
from orchestrator.verify.checks.saving import reopening
from orchestrator.verify.checks.saving.choices import Choice, Recording, errors_in, first_error_at, place_name, spoken
from orchestrator.verify.checks.saving.controls import (
    MARK,
    TEXT_KINDS,
    State,
    is_save_button,
    may_be_a_setting,
    state_of,
    words_of,
)
from orchestrator.verify.record.offers import without_numbers
from orchestrator.verify.record.trace import Look, Tasks

NAME = "lost-setting"

_MOST_GUESSES = 3
_FOR_NOW = re.compile(r"\b(session|temp|until|tab|now|once|paus|snooz|incognito|running|record|captur|connect)")
_CHOOSES_A_VIEW = re.compile(r"\b(sort|order|filter|view|only|group|page|period|range|all|preview|from|to|format)\b")
_LINES_OF_A_STATUS = 2


@dataclass(frozen=True)
class _Loss:
    choice: Choice
    shown: State
    seen_at: int
    overwritten_at: int | None
    restarted_at: int | None
    shown_again_at: int | None


def findings(runs: Runs) -> Iterator[Finding]:
    for traces in runs.traces.values():
        recording, *others = map(Recording, traces)
        repeated = [{(one.choice.at, one.shown) for one in _losses(other)} for other in others]
        by_fault: dict[tuple[str, bool], list[_Loss]] = {}
        for loss in _losses(recording):
            if all((loss.choice.at, loss.shown) in again for again in repeated):
                by_fault.setdefault((loss.choice.page, loss.restarted_at is not None), []).append(loss)
        for key, losses in by_fault.items():
            # Other choices may have changed what the page should show, so a loss counts only if it comes without them.
            guesses = (_fewest_tasks(recording, loss) for loss in islice(losses, _MOST_GUESSES))
            yield Finding(
                _note(recording, losses[0]),
                (recording.trace,),
                losses[0].seen_at + 1,
                frozenset([key]),
                runs_needed=runs_to_rule_out_chance(recording.trace),
                last_line=losses[0].choice.expectation,
                guesses=tuple(guesses),
            )


def _losses(recording: Recording) -> Iterator[_Loss]:
    for choice in recording.choices:
        loss = _follow(recording, replace(choice, places=choice.places or choice.places_in_rows))
        if not loss or loss.seen_at >= _failed_at(recording, choice):
            continue
        if _was_saved(recording, loss) and not _is_meant(recording, loss):
            yield loss


def _failed_at(recording: Recording, choice: Choice) -> float:
    """An error of the page's own may have kept it from filling in its controls, whenever that came."""
    earlier = (one for one in errors_in(recording.steps[: choice.at]) if one.realm == BACKGROUND and choice.places)
    return first_error_at(recording.steps, earlier)


def _follow(recording: Recording, choice: Choice) -> _Loss | None:
    """Until a newly opened page shows something else. None if the page itself, or the user, changes it first."""
    overwritten_at = restarted_at = shown_again_at = None
    for index in range(choice.at, len(recording.steps)):
        step = recording.steps[index]
        if overwritten_at is None and index >= choice.until and step.seen.form and not recording.holds(index, choice):
            overwritten_at = index
        if isinstance(step.action, Restart) and step.is_done:
            restarted_at = index
        if not (control := recording.shown(index, choice)):
            continue
        is_untouched = recording.opening(index) > choice.at and index in recording.way_to(index)
        if not is_untouched and (state_of(control) != choice.value or control.invalid):
            return None
        if is_untouched and recording.is_wait(index):
            if state_of(control) != choice.value:
                return _Loss(choice, state_of(control), index, overwritten_at, restarted_at, shown_again_at)
            shown_again_at, restarted_at = index, None
    return None


def _was_saved(recording: Recording, loss: _Loss) -> bool:
    """A message alone may only have asked for something to show or do."""
    choice, steps = loss.choice, recording.steps[loss.choice.at : loss.choice.until]
    if choice.places or (loss.shown_again_at and recording.has_messaged(choice)):
        return True
    before, after = (set(recording.forms[at].text.splitlines()) for at in (choice.at - 1, choice.until - 1))
    return (
        recording.has_messaged(choice)
        and choice.control.kind not in (*TEXT_KINDS, "number")
        and not _CHOOSES_A_VIEW.search(words_of(choice.control.hint))
        and len(before ^ after) <= _LINES_OF_A_STATUS
        and not any(step.seen.has_opened_dialog or step.seen.has_work_left for step in steps)
        and not any(
            call.startswith(("chrome.tabs.", "chrome.scripting.")) for step in steps for call in step.seen.calls
        )
        and not recording.changed(choice.at - 1, choice.until - 1)
        and not recording.trace.unanswered_urls
    )


def _is_meant(recording: Recording, loss: _Loss) -> bool:
    choice = loss.choice
    if loss.shown not in (choice.before, recording.at_first(choice)):
        return True  # It was normalised.
    if loss.shown == "" and _is_shown_elsewhere(recording, loss):
        return True
    if choice.places_in_rows and _has_moved_to_another_row(recording, loss):
        return True
    if loss.restarted_at is not None and (_is_only_for_now(recording, loss) or _is_switched_off_alone(recording, loss)):
        return True
    if loss.overwritten_at is None or not (other := _change_that_overwrote(recording, loss)):
        return False
    if recording.shown(loss.overwritten_at, choice) and recording.opening(loss.overwritten_at) < choice.at:
        return False
    # Two pages may each have a control for one setting, and a preset in one may set a number in the other.
    is_gone = all(recording.value_at(loss.overwritten_at, path) is ABSENT for path in choice.places)
    is_apart = bool(other.places) and not other.places.keys() & choice.places.keys()
    return not (is_apart and (is_gone or MARK.search(str(choice.value))))


def _is_shown_elsewhere(recording: Recording, loss: _Loss) -> bool:
    """A page may show the current value beside an empty field for the next."""
    form = recording.forms[loss.seen_at]
    texts = (form.text, *(text for one in form.controls for text in (one.value, one.hint)))
    return any(has_words(text, str(loss.choice.value)) for text in texts)


def _has_moved_to_another_row(recording: Recording, loss: _Loss) -> bool:
    """A list may be sorted or filtered as its page opens."""

    def column(index: int) -> list[State]:
        shape = without_numbers(loss.choice.control.path)
        return [state_of(one) for one in recording.forms[index].controls if without_numbers(one.path) == shape]

    left, shown, value = column(loss.choice.at), column(loss.seen_at), loss.choice.value
    return len(left) != len(shown) or shown.count(value) >= left.count(value)


def _is_only_for_now(recording: Recording, loss: _Loss) -> bool:
    """A draft, a pause, or a choice for one tab is not meant to outlast the browser."""
    choice = loss.choice
    keys = " ".join(key for path in choice.places for key in path[1:])
    if _FOR_NOW.search(words_of(f"{choice.control.hint} {keys}")) or re.search(r"\d", keys):
        return True
    if any(path[0] != "session" for path in choice.places):
        return False
    opening = [recording.steps[at] for at in recording.way_to(choice.at)]
    is_for_a_tab = any(call.startswith("chrome.tabs.") for step in opening for call in step.seen.calls)
    return is_for_a_tab or (choice.control.kind in TEXT_KINDS and opening[0].seen.surface != "options")


def _is_switched_off_alone(recording: Recording, loss: _Loss) -> bool:
    """Start-up code that switches one thing off, such as logging, and keeps the other choices, means to."""
    earlier = (one for one in recording.choices if one.places and one.until <= (loss.restarted_at or 0))
    is_by_the_start = loss.overwritten_at is not None and loss.overwritten_at >= (loss.restarted_at or 0)
    is_written = all(recording.value_at(loss.seen_at, path) is False for path in loss.choice.places)
    return is_by_the_start and is_written and any(recording.holds(loss.seen_at, one) for one in earlier)


def _change_that_overwrote(recording: Recording, loss: _Loss) -> Choice | None:
    at = loss.overwritten_at or 0
    if other := next((one for one in recording.choices if one.at <= at < one.until), None):
        return other
    # A preset or a first Save, which is no choice of its own.
    since = range(at, max(recording.opening(at), loss.choice.until - 1), -1)
    used = next(filter(None, map(recording.used, since)), None)
    if not used or at == loss.restarted_at or not (may_be_a_setting(used) or is_save_button(used)):
        return None
    return replace(loss.choice, control=used, at=at, until=at + 1, places={}, places_in_rows={})


def _fewest_tasks(recording: Recording, loss: _Loss) -> Tasks:
    needed = [*recording.steps_of(loss.choice), *recording.way_to(loss.seen_at)]
    if loss.choice.value == recording.at_first(loss.choice):
        # It was changed back, so it must first be changed.
        same = (one for one in recording.choices if one.at < loss.choice.at and recording.shown(one.at, loss.choice))
        needed += (at for one in same if one.control.path == loss.choice.control.path for at in recording.steps_of(one))
    if loss.overwritten_at is not None:
        other = _change_that_overwrote(recording, loss)
        is_restart = loss.overwritten_at == loss.restarted_at
        needed += recording.steps_of(other) if other else [] if is_restart else recording.way_to(loss.overwritten_at)
    if loss.restarted_at is None:
        return recording.tasks(needed)
    needed.append(loss.restarted_at)
    if loss.shown_again_at is None or loss.choice.places:
        return recording.tasks(needed)
    # Only the page's showing it again tells that it was saved.
    earlier = [at for at in needed if at < loss.shown_again_at]
    return (
        *recording.tasks([*earlier, *recording.way_to(loss.shown_again_at)[:-1]]),
        recording.steps[loss.shown_again_at].task,
        *recording.tasks(at for at in needed if at > loss.shown_again_at),
    )


def _note(recording: Recording, loss: _Loss) -> Note:
    choice = loss.choice
    when = "the page is reopened" if loss.restarted_at is None else "the browser has restarted"
    message = (
        f"A saved choice is not shown again: {choice.name} in {choice.page} was left {spoken(choice.value)}, "
        f"but is {spoken(loss.shown)} once {when}."
    )
    surface = recording.steps[choice.at].seen.surface
    explanation = _explanation(recording, loss)
    file, line = _overwriting_line(recording, loss) or (choice.page, None)
    return Note(message, "hands", "surface", surface, file, line, explanation=explanation, kind=NAME)


def _overwriting_line(recording: Recording, loss: _Loss) -> tuple[str, int | None] | None:
    if loss.overwritten_at is None or not (calls := recording.steps[loss.overwritten_at].seen.storage_calls):
        return None
    write = calls.last_write(next(iter(loss.choice.places))[0])
    is_new = any(call.endswith(".set") for call in recording.steps[loss.overwritten_at].seen.calls)
    return (write.file, write.line) if write and write.file and is_new else None


def _explanation(recording: Recording, loss: _Loss) -> str:
    choice = loss.choice
    if not choice.places:
        return "It was sent to the background, and never stored. Keep it in chrome.storage, and read it from there."
    path = next(iter(choice.places))
    place = place_name(path)
    if loss.overwritten_at is None:
        if choice.value in (False, "", "0"):
            return f"It is in {place}. Read that as the page opens, and fall back to a default with `??`, not `||`."
        return f"It is in {place}. Read that as the page opens, and put it in the control."
    if other := _change_that_overwrote(recording, loss):
        return f"Saving {other.name} overwrote {place}. Merge a change with what is stored now."
    if path[0] == "session":
        return f"It was in {place}, which a restart empties. Keep it in storage.local or storage.sync."
    return f"Start-up code overwrote {place}. Write a default only where nothing is stored."


CHECK = Check(
    NAME,
    findings,
    finds={Level.ERROR: "A choice that was saved is not shown again."},
    each_step=Look.FORM | Look.STORAGE_CALLS,
    experiments=reopening.experiments,
)
