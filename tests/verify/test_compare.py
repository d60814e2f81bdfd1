"""The comparison itself, on values such as runs give."""

import random

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from orchestrator.json_values import ABSENT
from orchestrator.verify.compare.alignment import changes
from orchestrator.verify.compare.observed import comparable_mismatches, portable
from orchestrator.verify.compare.texts import differing_lines
from orchestrator.verify.compare.values import mismatches

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("ab 1,\n", max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xyz"), inner),
    max_leaves=8,
)


def found(left, right):
    return [(one.where, one.left, one.right) for one in mismatches(left, right)]


@pytest.mark.parametrize(
    ("left", "right", "wanted"),
    [
        (["Due in 2024"] * 2, ["Due in NaN"] * 2, ("Due in 2024", "Due in NaN")),
        (["at 10:00:01 ok", "at 10:00:09 ok"], ["at 10:00:02 ok", "at 10:00:08 ok"], None),
        (["at 10:01 id a1", "at 10:02 id b2"], ["at 10:02 id c3", "at 10:02 id d4"], None),
        (["at 1 is good", "at 3 is good"], ["at 2 is bad", "at 4 is bad"], ("at … is good", "at … is bad")),
        (['{"at":1,"k":"a"}', '{"at":3,"k":"a"}'], ['{"at":2,"k":"b"}'] * 2, ('{"at":…,"k":"a"}', '{"at":2,"k":"b"}')),
        (["Title\nWidget here\nEnd"] * 2, ["Title\nEnd"] * 2, ("Widget here", "")),
        (["Title\nHello dear world\nEnd"] * 2, ["Title\nHello world\nEnd"] * 2, ("Hello dear world", "Hello world")),
        (["one\ttwo\nthree"] * 2, ["one two three"] * 2, None),
        (["Tip: drink more water", "Tip: walk"], ["Tip: sleep well", "Tip: go and read a book"], None),
        (["Options Add Sites Help"] * 2, ["OptionsAdd SitesHelp"] * 2, None),
        (["text"] * 2, [""] * 2, ("text", "")),
        (["Title\nA row"] * 2, ["Title"] * 2, ("A row", "")),
        (["hello"] * 2, ["hello world"] * 2, ("hello", "hello world")),
    ],
)
def test_texts_differ_only_in_words_that_each_side_repeats(left, right, wanted):
    assert differing_lines(left, right) == wanted


def test_a_long_difference_is_cut_short():
    left, right = ("\n".join(f"row {n} {side}" for n in range(500)) for side in ("left", "right"))
    assert differing_lines([left], [right])[1].split("\n") == [*(f"row {n} right" for n in range(5)), "…"]


@pytest.mark.parametrize(
    ("left", "right", "wanted"),
    [
        ([{"a": {"b": [1, 2]}}], [{"a": {"b": [1, 3]}}], [("a.b[1]", 2, 3)]),
        ([{"a": True}], [{"a": 1}], [("a", True, 1)]),
        ([{"a": 1}], [{"a": 1.0}], []),
        ([{"a": None}], [{}], [("a", None, ABSENT)]),
        ([{"at": 1}, {"at": 3}], [{"at": 2}, {"at": 4}], []),
        ([{"at": 1}, {"at": 3}], [{}, {}], [("at", "…", ABSENT)]),
        ([{"at": 1}, {"at": 3}], [{"at": "2"}, {"at": "4"}], [("at", "…", "…")]),
        ([{"id-1": 0}, {"id-2": 0}], [{"id-3": 0}, {"id-4": 0}], []),
        ([{"a": [{"at": 1, "k": 0}]}, {"a": [{"at": 2, "k": 0}]}], [{"a": []}] * 2, [("a", [{"at": "…", "k": 0}], [])]),
        ([{"tab-81": 0, "k": 1}, {"tab-95": 0, "k": 1}], [{"tab-2": 0, "k": 2}] * 2, [("k", 1, 2)]),
        ([{"v1": 0}] * 2, [{"v2": 0}] * 2, [("v1", 0, ABSENT), ("v2", ABSENT, 0)]),
        ([{"a": [1]}, {"a": [1, 1]}], [{"a": []}] * 2, []),
    ],
)
def test_values_differ_only_in_parts_that_each_side_repeats(left, right, wanted):
    assert found(left, right) == wanted


def test_the_extensions_own_names_are_alike_in_both_engines():
    def stored(address, own_id, window):
        return {"storage": {"local": {"home": f"{address}/a.html", own_id: 1, "from": {"windowId": window}}}}

    gecko = {"browser_specific_settings": {"gecko": {"id": "tabs@example.test"}}}
    chromium = portable({}, stored(f"chrome-extension://{'abcd' * 8}", "abcd" * 8, 7))
    firefox = portable(gecko, stored("moz-extension://0f3b2c9e-1111-4222", "tabs@example.test", 1))
    assert chromium == firefox
    assert "a.html" in chromium["storage"]["local"]["home"]


@seed(5)
@settings(deadline=None)
@given(st.lists(JSON, min_size=1, max_size=3), st.lists(JSON, min_size=1, max_size=3), JSON)
def test_sides_that_once_gave_the_same_value_never_differ(left, right, shared):
    assert found([*left, shared], [*right, shared]) == []


@pytest.mark.parametrize("gecko", [None, "an id", ["an id"], {"id": 7}])
def test_gecko_settings_may_be_anything_that_chromium_ignores(gecko):
    seen = portable({"browser_specific_settings": {"gecko": gecko}}, {"storage": {"local": {"a": "an id"}}})
    assert seen["storage"] == {"local": {"a": "an id"}}


@pytest.mark.parametrize("beside", [("", ""), ("2024", "NaN")])
def test_random_numbers_and_shuffles_are_no_difference_and_hide_none(beside):
    chance = random.Random(5)

    def run(word):
        dice = ", ".join(str(chance.randint(1, 6)) for _ in range(5))
        answers = "\n".join(chance.sample(["Paris", "Rome", "Oslo", "Bern", "Riga", "Lima"], 6))
        return {"storage": {"local": {"dice": f"Due {word} then {dice} done", "quiz": f"Pick\n{answers}\nNext"}}}

    def lasting():
        """As the replayer does: it stops at the first run that rules a mismatch out."""
        left, right = ([run(word) for _ in range(6)] for word in beside)
        each = [comparable_mismatches(left[:count], right[:count]) for count in range(1, 7)]
        return tuple(one.where for one in each[-1]) if all(each) else ()

    assert {lasting() for _ in range(60)} == {("storage.local.dice",) if beside[0] else ()}


def test_keys_that_are_named_for_a_tab_are_no_difference_from_the_first_run():
    assert found([{"tab-1843201993": 1, "todo-1": 1}], [{"tab-3": 1, "todo-2": 1}]) == [
        ("todo-1", 1, ABSENT),
        ("todo-2", ABSENT, 1),
    ]


def test_a_large_page_is_compared_word_by_word():
    rows = [f'div class="row" data-id="{n}" data-at="@{n}"' for n in range(3000)]
    left, right = "\n".join(rows), "\n".join([*rows[:2000], "aside", *rows[2000:]])
    runs = [left.replace("@", "a"), left.replace("@", "b")], [right.replace("@", "c"), right.replace("@", "d")]
    assert differing_lines(*runs) == ("", "aside")


@seed(5)
@settings(deadline=None, max_examples=30)
@given(st.randoms(use_true_random=True), st.sampled_from([3, 500, 5000]), st.integers(0, 1500))
def test_the_changes_turn_one_text_into_the_other(chance, vocabulary, length):
    first = [str(chance.randrange(vocabulary)) for _ in range(length)]
    second = list(first)
    for _ in range(chance.randrange(20)):
        at = chance.randint(0, len(second))
        second[at : at + chance.randrange(4)] = chance.choices("012", k=chance.randrange(4))
    for here, there in reversed(list(changes(first, second))):
        first[here.start : here.stop] = second[there.start : there.stop]
    assert first == second
