"""Reading a scenario, and the meaning of its expectations. No browser starts."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from orchestrator.commands.actions import ACTION_COMMANDS
from orchestrator.commands.scenario_file import read_scenario
from orchestrator.errors import UsageError
from orchestrator.harness.actions.expecting import ExpectStorage, ExpectText
from orchestrator.harness.actions.interacting import Type
from orchestrator.harness.actions.showing import Open
from tests.in_process import context_for, run_in_process
from tests.support import COUNTER

CLEAN = "# Café\n\npreview-open popup\npreview-type #name Zoë Two\nexpect-text #out Zoë Two\n"


def steps_of(folder, content):
    (folder / "steps.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(line.number, line.action) for line in read_scenario(context_for(folder), "steps.txt").lines]


def test_steps_keep_their_lines_and_their_text(tmp_path):
    assert steps_of(tmp_path, CLEAN) == [
        (3, Open("popup")),
        (4, Type("#name", "Zoë Two")),
        (5, ExpectText("#out", "Zoë Two")),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n  ").rstrip(),
        CLEAN.replace("preview-", "orchestrator preview-"),
        CLEAN.replace("#name Zoë Two", "'#name' \"Zoë Two\""),
        CLEAN.replace("Two\n", "Two  # it's the user's name\n").replace("popup", "popup #"),
        CLEAN.replace("Zoë Two", '"Zoë Two" # "quoted"'),
        *(
            CLEAN.replace("Zoë Two", f"{left}Zoë Two{right}")
            for left, right in ("“”", "„“", "«»", "\u2018\u2019", '“"')
        ),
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
        ('expect-text --absent #out "Not saved" #it works', "may not be meant as text"),
        ("expect-text --absent #out Not saved // it works", "'// it works' may not be meant as text"),
        ('expect-text --absent #out "Not saved', "may not be meant as text"),
        ("expect-text --absent #out Not saved —host", "'—host' may not be meant as text"),
        ("expect-storage --absent local user {“admin”: true}", "is not JSON"),
        ("expect-text --timeout 1 --timeout 2 a", "`--timeout 1` and `--timeout 2` cannot be combined"),
        ("expect-text", "steps.txt:1: "),
        ("expect-text a --timeout 601", "steps.txt:1: --timeout must be"),
        ("preview-screenshot shot.jpg", "steps.txt:1: A screenshot's file must end in .png"),
        ("preview-logs --realm pop-up", "steps.txt:1: There is no realm"),
        ("preview-type #a $'\\x'", "steps.txt:1: "),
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


@pytest.mark.parametrize(
    ("line", "action"),
    [
        ("expect-text --absent “Could not save”", ExpectText(None, "Could not save", absent=True)),
        ("expect-text --absent #out Don't save # it's fine", ExpectText("#out", "Don't save", absent=True)),
        ("expect-text #out 'Issue # 5' # a number", ExpectText("#out", "Issue # 5")),
        ("expect-text #out Added “Milk” to C#", ExpectText("#out", "Added “Milk” to C#")),
        ("expect-storage --absent local colour #fff", ExpectStorage("local", "colour", "#fff", absent=True)),
        ("preview-type #name '#'", Type("#name", "#")),
    ],
)
def test_a_line_is_read_as_it_was_meant_and_written_back(tmp_path, line, action):
    assert steps_of(tmp_path, line) == steps_of(tmp_path, action.line) == [(1, action)]


@pytest.mark.parametrize(
    "words",
    [
        "verify --page a.html --page b.html",
        "verify --engine=firefox --engine chromium",
        "verify --strict --no-strict",
        "verify --baseline a.json --baseline b.json",
        "-C a -C b lint",
    ],
)
def test_a_repeated_option_is_never_dropped(words):
    ran = run_in_process(*words.split())
    assert (ran.code, "cannot be combined" in ran.err) == (2, True)


def test_an_option_may_be_repeated_with_the_same_value():
    assert run_in_process("lint", COUNTER, "--engine", "firefox", "--engine=firefox", "--json", "--json").code == 0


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
    assert ExpectText(target, "went wrong", absent=True).target == target


WORDS = st.sampled_from([*ACTION_COMMANDS, "--host", "--timeout", "--", "'", '"', "\\", "#a", "1"]) | st.text(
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
        assert steps and all(action.command in lines[number - 1].lower() for number, action in steps)


@seed(5)
@settings(deadline=None, max_examples=50)
@given(
    st.lists(st.tuples(st.sampled_from(["", "  ", "# a"]), st.text("aé #\u2028", max_size=4)), min_size=1, max_size=3),
    st.sampled_from(["\n", "\r\n"]),
)
def test_quoted_text_comes_back_whole_and_on_its_line(tmp_path_factory, rows, line_end):
    content = "".join(f'{between}{line_end}preview-type #name "<{text}>"{line_end}' for between, text in rows)
    steps = steps_of(tmp_path_factory.getbasetemp(), content)
    assert [(line, action.text) for line, action in steps] == [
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
        ("Couldn\u2019t save…", "Couldn't save...", True),
        ("cafe\u0301", "café", True),
        ("(a+b)", "x(a+b)y", True),
    ],
)
def test_text_counts_as_whole_words(text, shown, is_in):
    assert ExpectText(None, text).is_in(shown) is is_in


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
    assert ExpectStorage(*words).found_in({"local": local, "sync": {"count": 2}, "session": {}}) == held
