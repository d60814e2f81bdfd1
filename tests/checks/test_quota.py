import json

import pytest

from engines.page_controls import PageControl
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.filling import FillSync, with_more_entries, with_more_items
from orchestrator.harness.actions.interacting import Click, Type
from orchestrator.harness.actions.showing import Open
from orchestrator.harness.stored_values import bytes_of
from orchestrator.verify.checks.quota import CHECK
from orchestrator.verify.record.offers import Offers, PageControls
from tests.checks.played import experiments_after, found_after, found_by, lines_of

WALK = Open("options"), Type("#site", "example.com"), Click("#add")


def adding(change, after_months=lambda stored: stored):
    """A click stores `change(stored, typed)` in `storage.sync`."""

    def new():
        stored, typed = {}, ""

        def act(action):
            nonlocal stored, typed
            if isinstance(action, Type):
                typed = action.text
            elif isinstance(action, Click):
                stored = change(stored, typed)
            elif isinstance(action, FillSync):
                stored = stored | (with_more_entries(stored, action.key) if action.key else with_more_items(stored))
            elif isinstance(action, PassTime) and action.seconds > 86_400:
                stored = after_months(stored)
            return {"storage": {"sync": stored}}

        return act

    return new


def listed(stored, typed):
    return [*stored.get("sites", []), {"domain": typed, "display": "dimmed", "opacity": 0.3}]


def test_a_list_that_nothing_caps_is_told_after_how_many_uses():
    extension = adding(lambda stored, typed: {"sites": listed(stored, typed)})
    (found,) = found_after(CHECK, extension, *WALK)
    stored, uses = {}, 0
    while bytes_of(stored := {"sites": listed(stored, "site-1.example.com")}) <= 8192:
        uses += 1
    assert int(found.note.message.split()[-2]) == pytest.approx(uses, abs=5)
    assert "preview-fill-sync sites" in lines_of(found) and "--absent --at-least" in lines_of(found)[-1]
    assert found_by(CHECK, extension, found.guesses[0])[0].note == found.note


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda stored, typed: {"sites": sorted({*stored.get("sites", []), typed})}, "sync.sites"),
        (lambda stored, typed: {"all": {"by": {**stored.get("all", {}).get("by", {}), typed: 1}}}, "sync.all.by"),
        (lambda stored, typed: {"text": json.dumps([*json.loads(stored.get("text", "[]")), typed])}, "sync.text"),
        (lambda stored, typed: {**stored, typed: "x" * 2000}, "sync"),
    ],
)
def test_other_shapes_that_grow(change, name):
    (found,) = found_after(CHECK, adding(change), *WALK)
    assert found.note.message.startswith(f"storage.{name} grows")


@pytest.mark.parametrize(
    "extension",
    [
        adding(lambda stored, typed: {"sites": listed(stored, typed)[-50:]}),
        adding(
            lambda stored, typed: stored if len(stored.get("sites", [])) >= 50 else {"sites": listed(stored, typed)}
        ),
        adding(lambda stored, typed: {"sites": listed(stored, typed)}, after_months=lambda _: {"sites": []}),
        adding(lambda _, typed: {"sites": [typed]}),
        adding(lambda stored, _: {"sites": [*stored.get("sites", []), 1]}),
    ],
)
def test_what_is_capped_pruned_replaced_or_tiny_is_no_finding(extension):
    assert experiments_after(CHECK, extension, *WALK) and found_after(CHECK, extension, *WALK) == []


def test_a_list_that_moves_to_local_storage_once_it_is_refused_is_no_finding():
    def new():
        stored, typed = {"sync": {}, "local": {}}, ""

        def act(action):
            nonlocal stored, typed
            if isinstance(action, Type):
                typed = action.text
            elif isinstance(action, Click):
                more = {"sites": listed(stored["sync"], typed)}
                stored = stored | {"sync" if bytes_of(more) <= 8192 else "local": more}
            elif isinstance(action, FillSync):
                stored = stored | {"sync": with_more_entries(stored["sync"], action.key, action.full)}
            return {"storage": stored}

        return act

    assert experiments_after(CHECK, new, *WALK) and found_after(CHECK, new, *WALK) == []


@pytest.mark.parametrize(("appends", "runs"), [(False, 0), (True, 1)])
def test_a_list_that_a_text_area_replaces_costs_no_run(appends, runs):
    def new():
        sites, typed = [], ""

        def act(action):
            nonlocal sites, typed
            typed = action.text if isinstance(action, Type) else typed
            if isinstance(action, Click):
                sites = [*(sites if appends else ()), *typed.splitlines()]
            page = PageControls("popup.html", True, (PageControl("#sites", "textarea", "textarea", value=typed),))
            return {"storage": {"sync": {"sites": sites}}, "offers": Offers(page)}

        return act

    walk = Open("popup"), Type("#sites", "example.com"), Click("#save"), Type("#sites", ""), Click("#save")
    assert len(experiments_after(CHECK, new, *walk)) == runs


def test_a_small_key_for_each_use_and_saved_settings_cost_no_run():
    for change in (lambda stored, typed: {**stored, typed: True}, lambda _, typed: {"settings": {"a": typed, "b": 1}}):
        assert experiments_after(CHECK, adding(change), *WALK) == []


def test_filling_stays_within_the_quota_and_repeats_no_entry():
    filled = with_more_entries({"sites": ["a.test", "b.test"]}, "sites")
    assert 7000 < bytes_of(filled) < 8192 and len(set(filled["sites"])) == len(filled["sites"])
    assert with_more_entries({"sites": []}, "sites") == with_more_entries({"on": True}, "sites") == {}
