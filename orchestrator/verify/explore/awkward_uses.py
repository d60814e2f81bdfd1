"""Experiments that repeat what exploring did, with awkward values in the fields and on the host page."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, product

from engines.page_controls import WHOLE_PAGE
from orchestrator.harness.actions.interacting import Click, Hover, Press, Select, Type
from orchestrator.harness.actions.showing import Navigate, Open
from orchestrator.harness.actions.triggers import ChooseMenuItem, EnterInAddressBar, FireCommand, PressButton
from orchestrator.harness.network.site import HOME
from orchestrator.harness.visits import Visits
from orchestrator.verify.explore.awkward_values import ADDRESS, FIXTURE, ONE_LINE, Kind, awkward_value, markup
from orchestrator.verify.explore.inputs import takes_free_text
from orchestrator.verify.explore.page_moves import is_field, undoes
from orchestrator.verify.explore.uses import Use, openings, tasks_at, uses_in
from orchestrator.verify.record.observer import WRITES
from orchestrator.verify.record.trace import Actions, Observation, Tasks, Trace

_MOST_FORMS, _MOST_FIELDS, _MOST_WAYS_TO_SEND, _MOST_USES_OF_A_PAGE, _MOST_PAGES = 4, 5, 2, 8, 4
# Chromium refuses more than 120 writes a minute to storage.sync, and no user types as fast as we do.
_MOST_KEYS_SYNCED = 100
_SEES_TABS = r"\.(tabs\.(query|get|on)|scripting|webNavigation|history\.|sessions\.)|\.executeScript$"
_PASSES_IT_ON = rf"{WRITES}|\.sendMessage$|\.(tabs|scripting|downloads|notifications|bookmarks)\."
_SENDS_A_FORM = re.compile(r"\b(save|add|apply|submit|ok|search|find|go|create|set|send|update|done)", re.I)


@dataclass
class _Form:
    """The fields that are on show together, each by the use that first filled it."""

    way: Actions
    revealing: Actions
    fields: dict[str, Use] = field(default_factory=dict)
    ways_to_send: dict[object, Use] = field(default_factory=dict)


def experiments(explored: Sequence[Trace]) -> Iterator[Tasks]:
    uses = uses_in(explored)
    steps = [step for trace in explored for step in trace.steps]
    visits = next(step.seen.visits for step in steps if step.seen.visits)
    looks = tuple(chain.from_iterable(tasks_at(one[:1], one[1:]) for one in openings(uses)[:_MOST_PAGES]))
    sees_tabs = any(re.search(_SEES_TABS, call) for step in steps for call in step.seen.calls)
    after_typing = looks + (tasks_at((Navigate(),), ()) if visits.scripts_run else ())
    marked, others = (_typing(uses, kinds, after_typing) for kinds in ([Kind.MARKUP], list(Kind)[1:]))
    yield from [marked] if marked else ()
    # Our page in place of the user's would lack what the extension needs.
    if not any(step.seen.words and step.seen.words.has_shown_users_page for step in steps):
        on_page = _on_the_awkward_page(uses, visits, sees_tabs)
        if on_page or sees_tabs or visits.scripts_run:
            yield (*(on_page or tasks_at((_awkward_page(visits),), ())), *looks)
    yield from [others] if others else ()


def _awkward_page(visits: Visits) -> Navigate:
    """Only by its name is it shown on the extension's own site."""
    return Navigate(ADDRESS if visits.main in (HOME, *visits.given) else FIXTURE)


def _on_the_awkward_page(uses: Sequence[Use], visits: Visits, sees_tabs: bool) -> Tasks:
    found: dict[object, Use] = {}
    for use in uses:
        if _may_read_the_page(use, sees_tabs or bool(visits.scripts_run)):
            found.setdefault((use.action, use.page.name if use.control and use.page else None), use)
    tasks: Tasks = ()
    here: Actions = ()
    for use in sorted(found.values(), key=lambda one: not _has_effect(one))[:_MOST_USES_OF_A_PAGE]:
        in_page = [one for one in use.way_there if isinstance(one, Open) and use.control]
        way = (_awkward_page(visits), *in_page)
        actions = (*use.revealing(), *use.filling, *use.actions, *use.opened_tabs[:1])
        tasks += tasks_at(way, actions)[len(way) if way == here else 0 :]
        here = way if _stays(use) else ()
    return tasks


def _may_read_the_page(use: Use, sees_pages: bool) -> bool:
    if isinstance(use.action, PressButton | FireCommand | ChooseMenuItem):
        return not isinstance(use.action, ChooseMenuItem) or use.action.on in (None, "h1", "a[href]", "input", "img")
    if not (use.page and sees_pages) or (use.control and undoes(use.control)):
        return False
    if not use.page.is_own:
        return isinstance(use.action, Select) or (isinstance(use.action, Click | Hover | Press) and _has_effect(use))
    is_button = isinstance(use.action, Click) and use.control and use.control.kind not in ("checkbox", "radio")
    return bool(is_button) and use.before.surface in ("popup", "side-panel") and _has_effect(use)


def _has_effect(use: Use) -> bool:
    before, after = ((seen.effects, seen.frame_texts) for seen in (use.before, use.after))
    return use.has_called(_PASSES_IT_ON) or before != after


def _stays(use: Use) -> bool:
    """The same page is on show afterwards, in front."""
    tabs = [seen.offers and seen.offers.tabs for seen in (use.before, use.after)]
    names = [page and page.name for page in (use.page, use.page_after)]
    return tabs[0] == tabs[1] and names[0] == names[1] and not use.revealing()


def _typing(uses: Sequence[Use], kinds: Sequence[Kind], looks: Tasks) -> Tasks:
    forms, keys_synced = _forms(uses), 0
    omnibox = next((use for use in uses if isinstance(use.action, EnterInAddressBar)), None)
    tasks: Tasks = ()
    for kind in kinds:
        before = len(tasks)
        for form in forms:
            ways_to_send: list[Use | None] = [*form.ways_to_send.values()] or [None]
            for awkward, sending in product(_fields_at_once(form, kind), ways_to_send):
                filling: Actions = ()
                for number, use in enumerate(form.fields.values()):
                    is_synced = len(use.actions) == 1 and use.has_called(r"storage\.sync\.set")
                    typing = _typing_into(use, kind if use in awkward else None, is_long=not (number or is_synced))
                    keys_synced += (len(typing.text) + 1) * is_synced
                    if not is_synced or keys_synced <= _MOST_KEYS_SYNCED:
                        filling += (typing, *use.actions[1:])
                if not {*filling} <= {action for use in form.fields.values() for action in use.actions}:
                    tasks += tasks_at(form.way, (*form.revealing, *_sent(filling, sending)))
        if omnibox and kind in (Kind.MARKUP, Kind.SIGNS):
            text = markup(ONE_LINE) if kind is Kind.MARKUP else "Zoë's 日本語 🙂 (a[+ 100%"
            tasks += tasks_at((), (EnterInAddressBar(text), *omnibox.actions[1:], *omnibox.opened_tabs[:1]))
        tasks += looks if len(tasks) > before else ()
    # A page that has just been opened to be looked at is ready for the next value.
    pairs = zip(tasks, (None, *tasks), strict=False)
    return tuple(task for task, before in pairs if task != before or not isinstance(task.action, Open))


def _fields_at_once(form: _Form, kind: Kind) -> list[list[Use]]:
    """A form may refuse an address with markup in it, so its free texts are first tried by themselves."""
    fields = list(form.fields.values())
    free = [use for use in fields if use.control and takes_free_text(use.control)]
    return [free, fields] if kind is Kind.MARKUP and 0 < len(free) < len(fields) else [fields]


def _typing_into(use: Use, kind: Kind | None, *, is_long: bool) -> Type:
    """Or else what exploring typed, so that the rest of the form is valid."""
    assert isinstance(use.action, Type) and use.control
    text = " ".join(page["text"] for page in use.before.effects.get("surfaces", {}).values())
    value = awkward_value(use.control, kind, text, is_long=is_long) if kind else None
    return use.action if value is None else Type(use.action.target, value)


def _sent(filling: Actions, sending: Use | None) -> Actions:
    if sending is None:
        return (*filling, Press(("Tab",)))
    if isinstance(sending.action, Press) and sending.earlier:
        # The key goes to the field that was filled last.
        target = getattr(sending.earlier.action, "target", None)
        filling = tuple(sorted(filling, key=lambda one: getattr(one, "target", None) == target))
    return (*filling, *sending.actions, *sending.opened_tabs[:1])


def _forms(uses: Sequence[Use]) -> list[_Form]:
    forms: dict[tuple[str, Actions], _Form] = {}
    form_of: dict[tuple[str, str], _Form] = {}
    for use in uses:
        if use.page and use.control and isinstance(use.action, Type) and is_field(use.control) and use.action.text:
            values = (awkward_value(use.control, kind, "", is_long=False) for kind in Kind)
            if (use.page.name, use.action.target) not in form_of and any(value is not None for value in values):
                form = forms.setdefault((use.page.name, use.revealing()), _Form(use.whole_way, use.revealing()))
                form_of[use.page.name, use.action.target] = form
                if len(form.fields) < _MOST_FIELDS:
                    form.fields[use.action.target] = use
    for use in sorted(uses, key=lambda one: (not _uses_a_value(one), isinstance(one.action, Press))):
        typed = [one.target for one in use.filling if isinstance(one, Type)]
        if isinstance(use.action, Press) and use.earlier and isinstance(use.earlier.action, Type):
            typed = [use.earlier.action.target] if use.earlier.action.text else []
        sent = next(filter(None, (form_of.get((use.page.name, one)) for one in typed if use.page)), None)
        if sent and _may_send(use, sent) and len(sent.ways_to_send) < _MOST_WAYS_TO_SEND:
            sent.ways_to_send.setdefault(use.action, use)
    return sorted(forms.values(), key=lambda one: not one.ways_to_send)[:_MOST_FORMS]


def _may_send(use: Use, form: _Form) -> bool:
    if use.action == Press(("Enter",)):
        has_button = any(one.control and one.control.in_form for one in form.ways_to_send.values())
        return not has_button and _has_effect(use)
    if not (isinstance(use.action, Click) and use.control) or use.control.selector == WHOLE_PAGE or undoes(use.control):
        return False
    is_likely = use.control.in_form or _SENDS_A_FORM.search(use.control.hint) or use.has_called(_PASSES_IT_ON)
    return _uses_a_value(use) or bool(use.control.kind == "button" and is_likely and not form.ways_to_send)


def _uses_a_value(use: Use) -> bool:
    """More of what was typed is stored, shown or sent afterwards."""

    def count(seen: Observation, text: str) -> int:
        return json.dumps(seen.effects, default=str).count(text)

    typed = (*use.filling, use.earlier.action if use.earlier else None)
    texts = [one.text for one in typed if isinstance(one, Type) and one.text]
    return isinstance(use.action, Click | Press) and any(
        count(use.after, one) > count(use.before, one) for one in texts
    )
