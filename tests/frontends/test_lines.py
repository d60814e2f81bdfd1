import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from orchestrator.commands.registry import Invocation
from orchestrator.commands.syntax.lines import Prompt, read_line
from orchestrator.frontends.catalog import commands
from orchestrator.reply import Reply


@pytest.fixture
def read(tmp_path):
    for name in ("extension", "my café", "packs/a", "packs/b"):
        (tmp_path / name).mkdir(parents=True)
    return lambda line: read_line(line, tmp_path, commands())


@pytest.mark.parametrize(
    ("line", "name", "arguments"),
    [
        ("build", "build", {}),
        ("\ufeff  Verify \r\n", "verify", {}),
        ("orchestrator verify --engine=firefox", "verify", {"engine": "firefox"}),
        ("verify extension 'my café' --no-adapt", "verify", {"paths": ["extension", "my café"], "adapt": False}),
        ("verify packs/*", "verify", {"paths": ["packs/a", "packs/b"]}),
        ("verify ../gone.zip", "verify", {"paths": ["../gone.zip"]}),
        ("/verify that", "verify", {"paths": ["that"]}),
        ("download source", "download", {"kind": "source"}),
        ("preview-storage local count", "preview-storage", {"area": "local", "key": "count"}),
        ("preview-click #save", "preview-click", {"target": "#save"}),
        ("preview-click .list > li", "preview-click", {"target": ".list > li"}),
        ("preview-click '.list > li' --host", "preview-click", {"target": ".list > li", "host": True}),
        ('preview-click a[title="b  c"]', "preview-click", {"target": 'a[title="b  c"]'}),
        (r"preview-click #a\:b", "preview-click", {"target": r"#a\:b"}),
        ("preview-type #name two  words", "preview-type", {"target": "#name", "text": "two  words"}),
        ("preview-type #name it's Bob's --engine firefox", "preview-type", {"text": "it's Bob's", "engine": "firefox"}),
        ('preview-type --host "form input" ""', "preview-type", {"target": "form input", "text": "", "host": True}),
        ("preview-type [name='a b'] -5", "preview-type", {"target": "[name='a b']", "text": "-5"}),
        ("preview-type #flag -- --host", "preview-type", {"text": "--host", "host": False}),
        ("preview-type #flag '--help'", "preview-type", {"text": "--help"}),
        ("preview-eval 1 + 1", "preview-eval", {"expression": "1 + 1"}),
        ('preview-eval "document.title"', "preview-eval", {"expression": "document.title"}),
        ("preview-eval 'a' + 'b'", "preview-eval", {"expression": "'a' + 'b'"}),
        (r"preview-eval --realm background /\d/.test('1')", "preview-eval", {"expression": r"/\d/.test('1')"}),
        ("preview-eval f(\n1)", "preview-eval", {"expression": "f(\n1)"}),
        ("checkpoint it's working", "checkpoint", {"message": ["it's working"]}),
        ("restore 12", "restore", {"id": "12"}),
        ("template a reader's dark mode", "template", {"words": ["a reader's dark mode"]}),
    ],
)
def test_a_command_gets_the_arguments_that_its_author_meant(read, line, name, arguments):
    invocation = read(line)
    assert isinstance(invocation, Invocation), invocation
    assert invocation.name == name
    assert {key: invocation.arguments[key] for key in arguments} == arguments


def test_json_may_come_first_or_last(read):
    assert read("--json preview-eval 1").as_json and read("preview-eval 1 --json").as_json
    assert not read("preview-eval 1").as_json


@pytest.mark.parametrize(
    "line",
    [
        "build a popup that counts clicks",
        "build it",
        "Build a CLI help page that explains --json",
        "verify that the popup works",
        "verify popup.js doesn't throw",
        "verify everything.",
        "stop the timer when it reaches zero",
        "firefox crashes",
        "restore the old colours",
        "changes are lost on reload",
        "download every image on the page",
        "setup an options page",
        "help me fix the popup",
        "ask before deleting a note",
        "task list with due dates",
        "templates are hard to find",
        "preview-errors shows a TypeError, fix it",
        "preview text should be bold",
        "/popup.html is blank",
        "- add a badge\n- add a menu",
        "it's broken",
        "yes",
        "undo",
        "ボタンを青くして",
    ],
)
def test_english_is_a_prompt(read, line):
    assert read(line) == Prompt(line)


def test_template_starts_a_sentence_once_there_is_a_project(read, tmp_path):
    (tmp_path / "manifest.json").write_text("{}")
    assert isinstance(read("template literals would be clearer"), Prompt)
    assert isinstance(read("template counter"), Invocation)


def test_ask_makes_a_prompt_of_anything(read):
    assert read("ask verify") == read('ask "verify"') == read("/ask verify") == Prompt("verify")


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("preview-opn popup", "`preview-open`"),
        ("preview open popup", "`preview-open`"),
        ("biuld", "`build`"),
        ("sotp", "`stop`"),
        ("verfy --engine firefox", "`verify`"),
        ("hlep", "`help`"),
        ("verify --engin x", "--engine"),
        ("preview-click #save --engin firefox", "--engine"),
        ("preview-click --hots #save", "--host"),
        ("verify firefox", "`verify --engine firefox`"),
        ("download sorce", "'source'"),
        ("preview-open pop", "'popup'"),
        ("preview-type #name", "`help preview-type`"),
        ("/xyzzy", "`help`"),
        ("-C .. verify", "cannot change the workspace"),
    ],
)
def test_a_slip_gets_advice(read, line, advice):
    reply = read(line)
    assert isinstance(reply, Reply), reply
    assert reply.exit_code == 2 and advice in reply.notices[0]


def test_help_covers_every_command(read):
    for name, command in commands().items():
        assert f"  {command.typed} " in read("help").text
        assert command.help in read(f"help {name}").text == read(f"{name} --help").text


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(list(commands())),
    st.lists(
        st.sampled_from(["--", "--engine", "--help", "--version", "'", '"', "\\", "*", "\0"]) | st.text(max_size=5)
    ),
)
def test_any_line_has_a_reading(read, name, words):
    assert isinstance(read(" ".join([name, *words])), Invocation | Prompt | Reply)


def test_no_word_is_offered_in_place_of_itself(read):
    assert read("exit").notices == ("usage: There is no command `exit`. `help` lists them.",)
