"""The comparison itself, on values such as runs give."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from orchestrator.verify.compare.observed import observed
from orchestrator.verify.compare.texts import differing_lines
from orchestrator.verify.compare.values import ABSENT, mismatches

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
        (["text"] * 2, [""] * 2, ("text", "")),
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
        ([{"a": [1]}, {"a": [1, 1]}], [{"a": []}] * 2, []),
    ],
)
def test_values_differ_only_in_parts_that_each_side_repeats(left, right, wanted):
    assert found(left, right) == wanted


def test_the_extensions_own_names_are_alike_in_both_engines():
    def stored(address, own_id, window):
        return {"local": {"home": f"{address}/a.html", own_id: 1, "from": {"windowId": window}}}

    gecko = {"browser_specific_settings": {"gecko": {"id": "tabs@example.test"}}}
    chromium = observed({}, stored(f"chrome-extension://{'abcd' * 8}", "abcd" * 8, 7), {}, {})
    firefox = observed(gecko, stored("moz-extension://0f3b2c9e-1111-4222", "tabs@example.test", 1), {}, {})
    assert chromium == firefox
    assert "a.html" in chromium["storage"]["local"]["home"]


@seed(5)
@settings(deadline=None)
@given(st.lists(JSON, min_size=1, max_size=3), st.lists(JSON, min_size=1, max_size=3), JSON)
def test_sides_that_once_gave_the_same_value_never_differ(left, right, shared):
    assert found([*left, shared], [*right, shared]) == []
