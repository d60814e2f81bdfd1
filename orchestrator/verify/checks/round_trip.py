"""Settings that are lost or changed when the extension imports its own export."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from engines.page_controls import PageControl
from orchestrator.harness.actions.expecting import Expectation, ExpectStorage, ExpectText, has_words
from orchestrator.harness.actions.interacting import Click, Upload
from orchestrator.harness.actions.lifecycle import Reset
from orchestrator.harness.actions.showing import AddRoute, Open
from orchestrator.json_values import quoted
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Runs, runs_to_rule_out_chance
from orchestrator.verify.checks.saving.choices import Choice, Recording, errors_in, first_error_at, spoken
from orchestrator.verify.checks.saving.controls import (
    MARK,
    TEXT_KINDS,
    is_add_button,
    is_button,
    is_save_button,
    other_value,
    state_of,
    words_of,
)
from orchestrator.verify.checks.saving.transfers import (
    PASTE,
    SETTINGS,
    Transfer,
    import_buttons_beside,
    subject_of,
    transfers_in,
)
from orchestrator.verify.checks.saving.views import WAIT, View, by_variety, by_view, changing, views_in
from orchestrator.verify.compare.stored import Path, leaves
from orchestrator.verify.record.trace import Actions, Look, Source, Task, Tasks, Trace, exploring_tasks

NAME = "round-trip"

_MOST_SETTINGS, _MOST_TRANSFERS, _MOST_GUESSES, _MOST_ADD_BUTTONS = 24, 2, 3, 2
_MOST_TEXT_AREAS = 4
_ADVICE = {
    "left out": "Export every setting that is stored, and import every one that the file holds.",
    "changed": "Escape what the file's format treats specially, such as line breaks, quotes, = and ;. JSON does that.",
    "not read": "The import restored nothing. It must accept the very file that the export writes.",
}


@dataclass(frozen=True)
class _Outcome:
    """What became of a choice. `shown_at` is None for an entry of a list, which no control shows."""

    choice: Choice
    is_restored: bool
    now: Any = None
    is_changed: bool = False
    shown_at: int | None = None
    expectation: Expectation | None = None


def experiments(explored: Sequence[Trace]) -> Iterator[Tasks]:
    has_routes = any(isinstance(step.action, AddRoute) for trace in explored for step in trace.steps)
    reset = Reset(keep_outputs=True, keep_routes=has_routes)
    views = views_in(explored, with_new_rows=True)
    transfers = transfers_in(explored, views)[:_MOST_TRANSFERS]
    for turn in zip_longest(*(_groups(transfer, views) for transfer in transfers)):
        for transfer, chosen in zip(transfers, turn, strict=True):
            if changes := _changes(chosen or {}):
                yield _there_and_back(transfer, changes, reset)


def _groups(transfer: Transfer, views: Sequence[View]) -> list[dict[View, list[PageControl]]]:
    """Many settings are halved, since one long run may not end in time."""
    near = sorted(views, key=lambda one: (one != transfer.view, one.page != transfer.view.page))
    varied = by_variety(near)
    # Only these hold line breaks, which is where most formats fail.
    on_its_page = ((view, one) for view, one in varied if view.page == transfer.view.page)
    areas = [(view, one) for view, one in on_its_page if one.kind == "textarea"][:_MOST_TEXT_AREAS]
    ranked = list(dict.fromkeys([*areas, *varied]))[:_MOST_SETTINGS]
    half = len(ranked) // 2
    halves = (ranked[:half], ranked[half:]) if len(ranked) > _MOST_SETTINGS / 2 else (ranked,)
    return [by_view(near, some) for some in halves]


def _changes(chosen: Mapping[View, Sequence[PageControl]]) -> dict[View, Actions]:
    changes = {}
    for view, controls in chosen.items():
        if actions := changing(view, controls, lambda one: other_value(one, is_awkward=True)):
            adds = [Click(one.selector) for one in view.controls if is_add_button(one)]
            changes[view] = (*actions, *adds[:_MOST_ADD_BUTTONS], WAIT)
    return changes


def _there_and_back(transfer: Transfer, changes: Mapping[View, Actions], reset: Reset) -> Tasks:
    # The view with the export is changed last, and is then open already.
    way = () if transfer.view in changes else (*transfer.view.way, WAIT)
    changed = (action for view in reversed(list(changes)) for action in changes[view])
    reopening = (action for view in changes for action in (*view.way, WAIT))
    *exporting, last = exploring_tasks((*changed, *way, *transfer.exporting))
    return (
        *exporting,
        Task(last.action, last.source, Look.EXPORT),
        *exploring_tasks((reset,)),
        # On a busy machine, the reload that ends an import may come a few steps late.
        *(Task(action, Source.EXPLORING, Look.PAST_A_RELOAD) for action in (*transfer.importing, *reopening)),
    )


class _Trip:
    """The steps `exported_at`, `reset_at` and `imported_at` come in that order."""

    def __init__(self, recording: Recording, exported_at: int, reset_at: int, imported_at: int) -> None:
        self.recording, self.exported_at, self.reset_at, self.imported_at = (
            recording,
            exported_at,
            reset_at,
            imported_at,
        )
        self.file = recording.forms[reset_at - 1].exported
        self.later = range(imported_at, len(recording.steps))
        self.ends_at = next((at for at in self.later if isinstance(recording.steps[at].action, Open)), self.later.stop)
        button = recording.used(exported_at)
        self.label = words_of(button.label or button.hint) if button else ""

    @classmethod
    def of(cls, trace: Trace) -> "_Trip | None":
        recording, steps = Recording(trace), trace.steps
        done = [at for at, step in enumerate(steps) if step.is_done]
        reset = next((at for at in done if isinstance(steps[at].action, Reset)), 0)
        exported = next((at for at in reversed(done) if at < reset and isinstance(steps[at].action, Click)), None)
        imports = (
            at for at in done if at > reset and (isinstance(steps[at].action, Upload) or steps[at].action == PASTE)
        )
        imported = next(imports, None)
        if exported is None or imported is None or trace.has_ended_early or not steps[reset - 1].is_done:
            return None
        trip = cls(recording, exported, reset, imported)
        was_pasted = any(one.value.strip() == trip.file.strip() for one in recording.forms[imported].controls)
        is_whole = trip.file and (steps[imported].action != PASTE or was_pasted)
        # Only what was stored counts, so an error that comes with no export or import cannot be why it is lost.
        harmless = errors_in((*steps[:exported], steps[reset]))
        return trip if is_whole and first_error_at(steps, harmless) >= len(steps) else None

    def faults(self) -> dict[str, tuple[list[_Outcome], list[_Outcome]]]:
        """By what went wrong: the choices that it befell, and the restored ones that prove it to be a fault."""
        choices = (one for one in self.recording.choices if one.at < self.exported_at)
        outcomes = [outcome for choice in choices if (outcome := self._outcome_of(choice))]
        restored = sorted((one for one in outcomes if one.is_restored), key=lambda one: _is_text(one.choice))
        lost = [one for one in outcomes if not (one.is_restored or one.is_changed)]
        page = self.recording.forms[self.exported_at - 1].page
        # An export of one list need hold nothing else, and a popup's state need not be in that of the options.
        is_for_settings = bool(SETTINGS.search(self.label))
        is_general = not subject_of(self.label)
        due = [one for one in lost if one.choice.page == page and (is_for_settings or (is_general and one.shown_at))]
        in_file = [one for one in lost if self._is_in_file(one.choice)]
        found = {"changed": ([one for one in outcomes if one.is_changed], list[_Outcome]())}
        if restored:
            # A bare "Export" may be for one list. It is for the settings if it has restored a box, or two fields.
            proof = restored[: 1 if is_for_settings or not _is_text(restored[0].choice) else 2]
            is_proven = is_for_settings or len(proof) == 2 or not _is_text(proof[0].choice)
            found["left out"] = (due if is_proven and due else in_file), proof
        elif not found["changed"][0] and self._is_finished():
            found["not read"] = (due if is_for_settings else in_file if is_general else []), []
        return {fault: outcomes for fault, outcomes in found.items() if outcomes[0]}

    def fewest_tasks(self, lost: _Outcome, proof: Sequence[_Outcome]) -> Tasks:
        recording, needed = self.recording, list[int]()
        for one in (lost, *proof):
            needed += recording.steps_of(one.choice)
            if not one.choice.places:
                rest = range(one.choice.until, self.exported_at)
                needed += (at for at in rest if recording.opening(at) < one.choice.at and self._is_adding(at))
        way = (at for at in recording.way_to(self.exported_at) if not recording.is_saving(at))
        needed += (*way, *range(self.exported_at, self.ends_at))
        last = lost.shown_at or self._reopening(lost.choice)
        return recording.tasks([*needed, *(recording.way_to(last) if last else ())])

    def _is_adding(self, index: int) -> bool:
        used = self.recording.used(index)
        return bool(used and is_add_button(used)) or self.recording.is_wait(index)

    def _reopening(self, choice: Choice) -> int | None:
        """The first step after the import at which its control is seen on a newly opened page."""
        recording = self.recording
        waits = (at for at in range(self.ends_at, self.later.stop) if recording.is_wait(at))
        return next((at for at in waits if recording.shown(at, choice)), None)

    def _outcome_of(self, choice: Choice) -> _Outcome | None:
        """Lost only if no step after the import has it stored, since a Save that we press may put defaults back."""
        recording, before = self.recording, self.exported_at - 1
        if not choice.places:
            return self._outcome_of_entry(choice)
        shown = (one for at in range(choice.at, self.exported_at) if (one := recording.shown(at, choice)))
        is_kept = recording.holds(before, choice) and all(state_of(one) == choice.value for one in shown)
        if not is_kept or recording.holds(self.reset_at, choice) or any(path[0] == "session" for path in choice.places):
            return None
        if any(recording.holds(at, choice) for at in self.later):
            return _Outcome(choice, True)
        if not (at := self._reopening(choice)) or not (control := recording.shown(at, choice)):
            return self._outcome_in_storage(choice)
        now = state_of(control)
        is_changed = now != choice.value and (
            _is_marked(str(now), choice) or (_is_text(choice) and now not in ("", choice.before))
        )
        return _Outcome(choice, now == choice.value, now, is_changed, at, choice.expectation)

    def _outcome_in_storage(self, choice: Choice) -> _Outcome | None:
        """For a control that is not on show again, as when another setting has locked its page."""
        (area, *keys), value = next(iter(choice.places.items()))
        now = self.recording.value_at(self.later[-1], (area, *keys))
        if not (isinstance(now, str) and _is_marked(now, choice)):
            return None
        expectation = ExpectStorage(area, ".".join(keys), json.dumps(value, ensure_ascii=False))
        return _Outcome(choice, False, now, True, None, expectation)

    def _outcome_of_entry(self, choice: Choice) -> _Outcome | None:
        text = str(choice.value)
        places = [path for path, value in self._marked(self.exported_at - 1, choice).items() if value == text]
        if not places or places[0][0] == "session":
            return None
        if any(text in self._marked(at, choice).values() for at in self.later):
            return _Outcome(choice, True)
        now = next(iter(self._marked(self.later[-1], choice).values()), None)
        area, *keys = places[0]
        was_listed = any(has_words(form.text, text) for form in self.recording.forms[choice.at : self.exported_at])
        expectation: Expectation = ExpectStorage(area, ".".join(keys), json.dumps(text, ensure_ascii=False))
        if was_listed and self._reopening(choice):
            expectation = ExpectText(text=text)
        return _Outcome(choice, False, now, now is not None, None, expectation)

    def _marked(self, index: int, choice: Choice) -> dict[Path, str]:
        stored = leaves(self.recording.forms[index].stored, within_lists=True)
        return {path: value for path, value in stored.items() if isinstance(value, str) and _is_marked(value, choice)}

    def _is_in_file(self, choice: Choice) -> bool:
        return _is_marked(self.file, choice)

    def _is_finished(self) -> bool:
        """Not while a button is unpressed that may start it, save it or give consent to it."""
        recording, importing = self.recording, range(self.imported_at, self.ends_at)
        before, first = recording.forms[self.imported_at - 1].controls, recording.used(self.imported_at)
        known = {one.path for one in before}
        buttons = {one for at in importing for one in recording.forms[at].controls if is_button(one)}
        due = {one.path for one in buttons if one.path not in known or is_save_button(one)}
        if first and "change" not in first.events:
            due |= {one.path for one in import_buttons_beside(first, before)}
        pressed = {one.path for at in importing if (one := recording.used(at))}
        is_busy = any(recording.steps[at].seen.has_work_left for at in importing)
        return bool(pressed) and due <= pressed and not is_busy


def findings(runs: Runs) -> Iterator[Finding]:
    for traces in runs.traces.values():
        trips = [trip for trace in traces if (trip := _Trip.of(trace))]
        faults = [trip.faults() for trip in trips]
        for fault, (lost, proof) in faults[0].items() if len(trips) == len(traces) else ():
            if all(fault in again for again in faults):
                yield Finding(
                    _note(trips[0], fault, lost[0]),
                    (traces[0],),
                    len(traces[0].steps),
                    frozenset([(trips[0].label, fault)]),
                    runs_needed=runs_to_rule_out_chance(traces[0]),
                    last_line=lost[0].expectation,
                    guesses=tuple(trips[0].fewest_tasks(one, proof) for one in lost[:_MOST_GUESSES]),
                )


def _note(trip: _Trip, fault: str, lost: _Outcome) -> Note:
    choice = lost.choice
    what = choice.name if choice.places else f"what was entered in {choice.name}"
    now = spoken(lost.now) if choice.places else "gone" if lost.now is None else quoted(lost.now)
    message = (
        f"Importing its own export {'changes' if lost.is_changed else 'loses'} data: {what} in {choice.page} was "
        f"{spoken(choice.value)}, but is {now} after the import."
    )
    surface = trip.recording.steps[choice.at].seen.surface
    return Note(message, "hands", "surface", surface, choice.page, explanation=_ADVICE[fault], kind=NAME)


def _is_text(choice: Choice) -> bool:
    return choice.control.kind in TEXT_KINDS


def _is_marked(text: str, choice: Choice) -> bool:
    mark = MARK.search(str(choice.value))
    return bool(mark and mark[0] in text)


CHECK = Check(
    NAME,
    findings,
    finds={Level.ERROR: "Importing its own export changes or loses data."},
    each_step=Look.FORM,
    experiments=experiments,
)
