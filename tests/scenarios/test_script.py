"""Reading a scenario, and the meaning of its expectations. No browser starts."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from orchestrator.commands.registry import Context
from orchestrator.errors import UsageError
from orchestrator.preview.expecting import Stored, Text
from orchestrator.scenarios.script import read_scenario, step_commands
from tests.in_process import run_in_process
from tests.support import COUNTER

CLEAN = "# Café\n\npreview-open popup\npreview-type #name Zoë Two\nexpect-text #out Zoë Two\n"


def steps_of(folder, content):
    (folder / "steps.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    steps = read_scenario(Context(folder, {}), "steps.txt").steps
    return [(step.line, step.command.name, dict(step.arguments)) for step in steps]


def test_steps_keep_their_lines_and_their_text(tmp_path):
    steps = steps_of(tmp_path, CLEAN)
    assert [step[:2] for step in steps] == [(3, "preview-open"), (4, "preview-type"), (5, "expect-text")]
    assert [(step[2]["target"], step[2]["text"]) for step in steps[1:]] == [("#name", "Zoë Two"), ("#out", "Zoë Two")]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n  ").rstrip(),
        CLEAN.replace("preview-", "orchestrator preview-"),
        CLEAN.replace("#name Zoë Two", "'#name' \"Zoë Two\""),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(tmp_path, saved):
    assert steps_of(tmp_path, saved) == steps_of(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        ("# nothing\n", "no commands"),
        ("preview-open popup\npreview-clik #add", "steps.txt:2: There is no command `preview-clik`. Did you mean"),
        ("click the button", "steps.txt:1: 'click' is not a step"),
        ("publish --store firefox --yes", "steps.txt:1: 'publish' is not a step"),
        ("preview-open pop-up", "steps.txt:1: "),
        ("\nexpect-storage count", "steps.txt:2: Give a key and its value"),
        ("expect-text --absent Something went wrong", "steps.txt:1: 'Something' names no element"),
        ("expect-text", "steps.txt:1: "),
        ("preview-navigate --online", "steps.txt:1: Only the user may give --online"),
        ("preview-screenshot ../outside.png", "outside the workspace"),
        ("preview-action\n" * 1001, "may have 1000"),
        ("#" * 1_000_001, "1 MB"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, said):
    with pytest.raises(UsageError) as refused:
        steps_of(tmp_path, content)
    assert said in refused.value.message


def test_the_refusal_comes_before_any_browser(tmp_path):
    (tmp_path / "steps.txt").write_text("preview-clik #add")
    ran = run_in_process("verify", COUNTER, "--scenario", tmp_path / "steps.txt", ORCHESTRATOR_FIREFOX="/none")
    assert (ran.code, ran.err.partition(":")[0]) == (2, "bad-scenario")


def test_an_empty_name_is_not_the_same_as_no_scenario():
    ran = run_in_process(
        "verify", COUNTER, "--scenario", "", ORCHESTRATOR_FIREFOX="/none", ORCHESTRATOR_CHROMIUM="/none"
    )
    assert (ran.code, ran.err.partition(":")[0]) == (2, "no-such-path")


@pytest.mark.parametrize("target", ["dialog", "p", "#status", "my-toast"])
def test_a_text_may_be_absent_from_an_element(target):
    assert Text.of([target, "went wrong"], False, True).target == target


WORDS = st.sampled_from([*step_commands(), "--host", "--timeout", "--", "'", '"', "\\", "#a", "1"]) | st.text(
    max_size=6
)


@seed(5)
@settings(deadline=None)
@given(st.lists(st.lists(WORDS, max_size=4).map(" ".join), max_size=3).map("\n".join))
def test_any_text_gives_steps_on_its_own_lines_or_a_refusal(tmp_path_factory, content):
    folder = tmp_path_factory.getbasetemp()
    try:
        steps = steps_of(folder, content)
    except UsageError as refusal:
        assert refusal.message.startswith("steps.txt")
    else:
        lines = (folder / "steps.txt").read_text("utf-8-sig").split("\n")
        assert steps and all(name in lines[number - 1].lower() for number, name, _ in steps)


@seed(5)
@settings(deadline=None, max_examples=50)
@given(
    st.lists(st.tuples(st.sampled_from(["", "  ", "# a"]), st.text("aé #\u2028", max_size=4)), min_size=1, max_size=3),
    st.sampled_from(["\n", "\r\n"]),
)
def test_quoted_text_comes_back_whole_and_on_its_line(tmp_path_factory, rows, line_end):
    content = "".join(f'{between}{line_end}preview-type #name "<{text}>"{line_end}' for between, text in rows)
    steps = steps_of(tmp_path_factory.getbasetemp(), content)
    assert [(line, given["text"]) for line, _, given in steps] == [
        (2 * number, f"<{text}>") for number, (_, text) in enumerate(rows, 1)
    ]


@pytest.mark.parametrize(
    ("text", "shown", "is_in"),
    [
        ("1", "Count: 1.", True),
        ("1", "10", False),
        ("1", "1.5", False),
        ("5", "1,5", False),
        ("1", "-1", False),
        ("1", "item-1", True),
        ("saved", "unsaved", False),
        ("caf", "café", False),
        ("two words", "the two\nwords here", True),
        ("保存", "已保存设置", True),
        ("(a+b)", "x(a+b)y", True),
    ],
)
def test_text_counts_as_whole_words(text, shown, is_in):
    assert Text(None, text).is_in(shown) is is_in


@pytest.mark.parametrize(
    ("words", "held"),
    [
        (["count", "1"], [1, 2]),
        (["sync", "count", "1"], [2]),
        (["local", "1"], ["a key with an area's name"]),
        (["todos.0.done", "true"], [True]),
        (["a.b.c", "1"], [3]),
        (["todos.1", "1"], []),
        (["sync.count", "1"], [2]),
        (["storage.local.todos.0.done", "true"], [True]),
        (["session", "{}"], []),
    ],
)
def test_a_key_is_found_by_area_and_path(words, held):
    local = {"count": 1, "local": "a key with an area's name", "todos": [{"done": True}], "a.b": {"c": 3}}
    assert Stored.of(words).found_in({"local": local, "sync": {"count": 2}, "session": {}}) == held
