import json
from itertools import count

import pytest

from engines.base import Wait
from orchestrator.harness.actions.bursts import Burst
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.expecting import ExpectStorage
from orchestrator.harness.actions.interacting import Click
from orchestrator.harness.actions.showing import Navigate, Open
from orchestrator.verify.checks.check import Level
from orchestrator.verify.checks.lost_update import CHECK
from orchestrator.verify.record.offers import Offers
from orchestrator.verify.record.storage_calls import StorageCall, StorageCalls
from tests.checks.played import experiments_after, found_after, lines_of

GET, SET = "chrome.storage.local.get", "chrome.storage.local.set"


def storing(change, *, in_a_burst="race", listens="webRequest.onBeforeRequest", timer=None):
    """Each request or click does `change(stored, number)`. With a `timer`, a click writes only in the next wait."""

    def new():
        stored, calls, due, clock, numbers = {}, [], [], count(), count(1)

        def call(is_write):
            calls.append(StorageCall("local", is_write, now := next(clock), now + 0.5, "background.js", 8))
            return stored

        def act(action):
            nonlocal stored
            events = (
                action.count if isinstance(action, Burst) else 1 + action.double if isinstance(action, Click) else 0
            )
            before = len(calls)
            if isinstance(action, Navigate):
                call(False)
            for _ in range(events):
                due.append(call(False))
                if in_a_burst == "queue":
                    call(True)
                    stored = change(due.pop(), next(numbers))
            if not (timer and events):
                for read in due[:1] if in_a_burst == "skip" else due:
                    call(True)
                    stored = change(read, next(numbers))
                due.clear()
            return {
                "calls": frozenset(SET if one.is_write else GET for one in calls[before:]),
                "timers": (Wait("setTimeout", delay=timer),) if due else (),
                "offers": Offers(events=frozenset([listens])),
                "storage": {"local": stored},
                "storage_calls": StorageCalls(tuple(calls), sum(one.is_write for one in calls)),
            }

        return act

    return new


def add_host(stored, number):
    return {"tab-17": {**stored.get("tab-17", {}), f"site-{number}.test": 1}}


def add_one(stored, _):
    return {"total": stored.get("total", 0) + 1}


@pytest.mark.parametrize(
    ("change", "key"),
    [
        (add_host, "tab-*"),
        (add_one, "total"),
        (lambda stored, number: {"log": [*stored.get("log", []), {"at": 1_800_000_000_000 + number}]}, "log"),
        (lambda stored, _: {"text": json.dumps([*json.loads(stored.get("text", "[]")), 0])}, "text"),
    ],
)
def test_what_a_burst_leaves_short_is_an_error_at_the_write(change, key):
    (found,) = found_after(CHECK, storing(change), Navigate())
    assert (found.level, found.note.location) == (Level.ERROR, "background.js:8")
    assert lines_of(found)[1:3] == ["preview-burst requests 9", "preview-wait 2"]
    assert found.last_line == ExpectStorage("local", key, at_least=9, if_set=True)


@pytest.mark.parametrize("in_a_burst", ["queue", "skip"])
def test_a_queue_and_debouncing_lose_nothing(in_a_burst):
    assert found_after(CHECK, storing(add_one, in_a_burst=in_a_burst), Navigate()) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda _, number: {"url": f"site-{number}.test"},
        lambda stored, _: {"lastTabId": stored.get("lastTabId", 0) + 1},
        lambda stored, _: {"seen": stored.get("seen", 1_800_000_000_000) + 2000},
        lambda stored, number: {"latest": [*stored.get("latest", []), number][-1:]},
    ],
)
def test_a_value_that_is_only_replaced_is_no_loss(change):
    assert found_after(CHECK, storing(change), Navigate()) == []


@pytest.mark.parametrize(("timer", "is_lost"), [(0.5, True), (0.05, False), (None, False)])
def test_two_clicks_count_only_where_a_user_could_fit_the_second_in(timer, is_lost):
    extension = storing(add_one, listens="alarms.onAlarm", timer=timer)
    walk = Open("popup"), Click("#add"), PassTime(1)
    assert len(experiments_after(CHECK, extension, *walk)) == len(found_after(CHECK, extension, *walk)) == is_lost


def test_at_least_finds_keys_by_a_pattern_that_stops_at_a_dot():
    storage = {"session": {"tab-1": {"a.test": 9}, "tab-2": "[1, 2]"}, "local": {}}
    assert ExpectStorage("tab-*", at_least=2).found_in(storage) == [{"a.test": 9}, [1, 2]]
    assert ExpectStorage("storage.local", at_least=2).found_in(storage) == [{}]
