import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from manifest_adapters.parse import display_name, parse_manifest, resolve_prefixes
from manifest_adapters.records import ManifestError

seeded = settings(derandomize=True, deadline=None, database=None)
awkward_text = st.text('/*"\\\n ,:[]{}xé', max_size=8)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | awkward_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(awkward_text, inner, max_size=3),
    max_leaves=10,
)
json_objects = st.dictionaries(awkward_text, json_values, max_size=4)


def refusal(data):
    with pytest.raises(ManifestError) as caught:
        parse_manifest(data)
    return caught.value


def test_reads_a_bom_and_comments_but_not_their_look_alikes_in_strings():
    data = b'\xef\xbb\xbf{ /* "a" */ "m": "*://a/*", // it\'s "b\r\n "u": "a//b*/" } // end'
    assert parse_manifest(data).data == {"m": "*://a/*", "u": "a//b*/"}


def test_reads_the_strings_that_only_chromium_accepts():
    assert parse_manifest(b'{"a": "one\ntwo", "b": "\\x41\\\\x41"}').data == {"a": "one\ntwo", "b": "A\\x41"}


@pytest.mark.parametrize(
    ("data", "cause", "line", "column"),
    [
        (b'{"a": 1,\n}', "trailing comma", 1, 8),
        (b'{\n"a": [1, /* x */ ]}', "trailing comma", 2, 8),
        (b"{'a': 1}", "single quotes", 1, 2),
        ('{"a": \u201cb\u201d}'.encode(), "smart quotes", 1, 7),
        ('{"a":\u00a01}'.encode(), "U+00A0", 1, 6),
        ('{\n"a": "é"}'.encode("cp1252"), "not UTF-8", 2, None),
        ('{"a": 1}'.encode("utf-16"), "not UTF-8", 1, None),
        ('{"a": 1}'.encode("utf-16-le"), "not UTF-8", 1, 2),
        (b" // nothing\n", "empty", None, None),
        (b"\n[1]", "one JSON object", 2, 1),
        (b'{"a": NaN}', "NaN is not a number", 1, 7),
        (b'{"a": -Infinity}', "-Infinity is not a number", 1, 7),
        (b'{"a": ' + b"9" * 5000 + b"}", "not a number", 1, 7),
        (b'{"a": 1} /*/', "never closed", 1, 10),
        (b'{"a": "b', "never closed", 1, 7),
        (b'{"a": 1\n"b": 2}', "a comma", 2, 1),
        (b'{"a": "js\\main.js"}', "backslash", 1, 10),
        (b"{a: 1}", "key in double quotes", 1, 2),
        (b'{"a": [1', "ends before", 1, 9),
        (b"{}{}", "more text follows", 1, 3),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_names_the_cause_and_place_of_broken_json(data, cause, line, column):
    error = refusal(data)
    assert cause in error.message
    assert (error.code, error.file, error.line, error.column) == ("invalid-manifest", "manifest.json", line, column)


def test_limits_are_exact():
    def nested(levels):
        return b'{"a":' * levels + b'"[[["' + b"}" * levels

    assert parse_manifest(nested(64)).data
    assert parse_manifest(b"{}".ljust(2**20)).data == {}
    for data, limit in ((nested(65), "64 levels"), (b"[" * 10**6, "64 levels"), (b"{}".ljust(2**20 + 1), "1 MB")):
        error = refusal(data)
        assert error.code == "limit-exceeded"
        assert limit in error.message


@pytest.mark.timeout(20)
@pytest.mark.parametrize("unit", [b"/* ", b'"\\', b'\\"', b"1"])
def test_repetitive_input_is_refused_in_linear_time(unit):
    assert refusal(unit * 300_000).code == "invalid-manifest"


def test_finds_lines_through_comments_lists_and_prefixes():
    parsed = parse_manifest(b"""{ /* two
        lines */ "a": [
            [], {},
            {"b": 1}],
        "chromium:c": {"x": 1},
        "firefox:c": {
            "firefox:y": 2}}""")
    assert [parsed.line_of(path) for path in (["a"], ["a", 1], ["a", 2, "b"], ["c"], ["c", "y"])] == [2, 3, 4, 5, 7]
    assert parsed.line_of(["c"], "firefox") == 6
    assert [parsed.line_of(path) for path in ([], ["z"], ["a", 3])] == [None] * 3


@seeded
@given(json_objects, st.sampled_from(['/* " // */', '// " /*', ""]), st.sampled_from(["\n", "\r\n"]))
def test_comments_change_neither_the_data_nor_the_lines(value, comment, line_end):
    lines = json.dumps(value, indent=1).split("\n")
    parsed = parse_manifest("".join(f"{line} {comment}{line_end}" for line in lines).encode("utf-8-sig"))
    assert parsed.data == value
    for key in value:
        assert lines[parsed.line_of([key]) - 1].startswith(f" {json.dumps(key)}:")


@seeded
@given(st.binary(max_size=20) | st.text("{}[]\",:/*\\\n 1aN'", max_size=20).map(str.encode))
def test_any_bytes_give_an_object_or_one_sentence(data):
    try:
        assert isinstance(parse_manifest(data).data, dict)
    except ManifestError as error:
        assert error.message.endswith(".")
        assert "\n" not in error.message


def test_a_prefixed_key_wins_in_either_order_at_any_depth():
    manifest = {"firefox:a": 1, "a": 2, "b": [{"c": 3, "firefox:c": 4, "chromium:d": 5}], "other:e": 6}
    assert resolve_prefixes(manifest, "firefox") == {"a": 1, "b": [{"c": 4}], "other:e": 6}
    assert resolve_prefixes(manifest, "chromium") == {"a": 2, "b": [{"c": 3, "d": 5}], "other:e": 6}


@pytest.mark.parametrize(
    ("name", "messages", "shown"),
    [
        ("Plain", b"", "Plain"),
        ("__MSG_AppName__ 2", b'\xef\xbb\xbf{/* c */ "appname": {"message": "Z\xc3\xa4hler"}}', "Zähler 2"),
        ("__MSG_a__", b'{"a": {"message": "$B$!", "placeholders": {"b": {"content": "Hi"}}}}', "Hi!"),
        ("__MSG_a__", b"{}", "__MSG_a__"),
        ("__MSG_a__", b"{", "__MSG_a__"),
        (7, b"", None),
    ],
)
def test_display_name(name, messages, shown):
    assert display_name({"name": name, "default_locale": "de"}, {"_locales/de/messages.json": messages}) == shown
