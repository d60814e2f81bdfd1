"""Actions as values: each prints as a scenario's line, and that line parses back."""

from dataclasses import fields
from typing import get_args

import pytest
from hypothesis import HealthCheck, given, reject, seed, settings
from hypothesis import strategies as st

from orchestrator.commands.actions import ACTION_COMMANDS
from orchestrator.commands.scenario_file import parse_line
from orchestrator.commands.syntax.grammar import choices_of, repeats, takes_value
from orchestrator.commands.syntax.schemas import validated
from orchestrator.errors import UsageError
from orchestrator.harness.actions.action import action_from
from orchestrator.harness.actions.expecting import ExpectStorage, ExpectText
from orchestrator.harness.actions.interacting import Click, Evaluate, Type
from orchestrator.harness.actions.outcomes import Done
from orchestrator.harness.actions.showing import Navigate
from orchestrator.harness.actions.triggers import ChooseMenuItem
from orchestrator.harness.network.rules import NetworkOptions
from orchestrator.testing import Preview
from tests.in_process import context_for

AWKWARD = ["--host", "--help", "-h", "--", "-1", "'", '"', "\\", "$'a'", " ", "\n", "#a", "a b", "~/a", "?", "\ud800"]
TEXT = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=3).map("".join)


PATHS = ["a.png", "my shots/it's.png", "-a.png"]
NARROW = {
    "keys": st.lists(st.sampled_from(["g", "'", '"', "-", "Ctrl++", "Alt+Shift+K", "\\", "#"]), min_size=1, max_size=3),
    "header": st.lists(st.sampled_from(["A=b c", "X-Id='", "B="]), max_size=2),
    "at": st.sampled_from(["1,2", "50%, 3.5"]),
    "viewport": st.just("390x844"),
    "status": st.integers(200, 599),
}
NOT_IN_A_LINE = ("engine", "update_screenshots")
OF_A_COOKIE = {
    "name": st.sampled_from(["id", "-a", "a'b"]),
    "value": st.sampled_from(["", "a b", '"x"', "--host", "#"]),
    "url": st.sampled_from(["a.test", "http://b.test:81/c"]),
}


def values_of(parameter, command):
    if "cookie" in command.name and parameter.name in OF_A_COOKIE:
        return OF_A_COOKIE[parameter.name]
    if parameter.name in NARROW:
        return NARROW[parameter.name]
    if choices := choices_of(parameter):
        return st.sampled_from(choices)
    if not takes_value(parameter):
        return st.booleans()
    if {int, float} & {parameter.type, *get_args(parameter.type)}:
        return st.integers(1, 500)
    if parameter.about.path_in:
        path = st.sampled_from(PATHS)
        return st.lists(path, max_size=2) if repeats(parameter) else path
    if parameter.about.offers:
        return st.sampled_from(list(parameter.about.offers(None)))
    return st.lists(TEXT, min_size=1, max_size=2) if repeats(parameter) else TEXT


def arguments_of(command):
    offered = [one for one in command.parameters if not one.about.user_only and one.name not in NOT_IN_A_LINE]
    # A line cannot leave out one positional argument and give the next.
    always = [one for one in offered if one.required or one.about.positional]
    return st.fixed_dictionaries(
        {one.name: values_of(one, command) for one in always},
        optional={one.name: values_of(one, command) for one in offered if one not in always},
    )


@pytest.mark.parametrize("command", ACTION_COMMANDS.values(), ids=ACTION_COMMANDS)
@seed(1)
@settings(deadline=None, max_examples=25, suppress_health_check=[HealthCheck.filter_too_much])
@given(st.data())
def test_an_action_parses_back_from_its_line(tmp_path_factory, command, data):
    try:
        action = action_from(command.traits.action, data.draw(arguments_of(command)))
    except UsageError:
        reject()
    for path in (tmp_path_factory.getbasetemp() / name for name in PATHS):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    assert "\n" not in action.line
    assert parse_line(action.line, 1, context_for(tmp_path_factory.getbasetemp())).action == action


@pytest.mark.parametrize(
    ("action", "line"),
    [
        (Click("#save"), "preview-click #save"),
        (Click("form > button", host=True), "preview-click 'form > button' --host"),
        (Type("#note", "it's\nhere"), r"preview-type #note $'it\'s\nhere'"),
        (Evaluate("f('a')", "background"), """preview-eval "f('a')" --realm background"""),
        (ChooseMenuItem("quote", on="-x"), "preview-menu quote --on='-x'"),
        (
            Navigate("article", NetworkOptions(route=("a.test/=a.json",))),
            "preview-navigate article --route a.test/=a.json",
        ),
        (ExpectText("saved", timeout=1), "expect-text saved --timeout 1"),
        (ExpectStorage("count", "3"), "expect-storage count 3"),
    ],
)
def test_a_line_is_what_a_person_would_write(action, line):
    assert action.line == line


def test_a_command_has_its_actions_fields_and_help():
    command = ACTION_COMMANDS["preview-click"]
    assert [one.name for one in command.parameters] == [*(field.name for field in fields(Click)), "engine"]
    assert command.help == Click.__doc__


@pytest.mark.parametrize("name", sorted(ACTION_COMMANDS.keys() - {"preview-network", "preview-trace"}))
def test_pytest_has_a_method_for_the_action(name):
    assert callable(getattr(Preview, name.removeprefix("preview-").replace("-", "_")))


@pytest.mark.parametrize(
    ("use", "line"),
    [
        (lambda it: it.press("g", "Ctrl+K"), "preview-press 'g Ctrl+K'"),
        (lambda it: it.click("a", right=True), "preview-click a --right"),
        (lambda it: it.click(at=(3, "50%")), "preview-click --at 3,50%"),
        (lambda it: it.cookie("a", "b", http_only=True), "preview-cookie a b --http-only"),
        (lambda it: it.expect_cookie("a", url="b.test"), "expect-cookie a --url https://b.test/"),
        (lambda it: it.expect_screenshot("a.png", "p", mask="i"), "expect-screenshot a.png p --mask i"),
        (lambda it: it.navigate(viewport="400x300"), "preview-navigate --viewport 400x300"),
        (lambda it: it.hover("a"), "preview-hover a"),
        (lambda it: it.scroll(by=5), "preview-scroll --by 5"),
        (lambda it: it.drag("a", "b"), "preview-drag a b"),
        (lambda it: it.select("a"), "preview-select a"),
        (lambda it: it.upload("a", "b.txt"), "preview-upload a b.txt"),
        (lambda it: it.tab("new", "app"), "preview-tab new app"),
        (
            lambda it: it.route("a.test", status=201, headers={"A": "b"}),
            "preview-route a.test --status 201 --header A=b",
        ),
        (lambda it: it.alarm("a"), "preview-alarm a"),
        (lambda it: it.notification("button", 0), "preview-notification button 0"),
        (lambda it: it.omnibox("a"), "preview-omnibox a"),
        (lambda it: it.expect_request("a.test", method="PUT"), "expect-request a.test --method PUT"),
        (lambda it: it.expect_request("a.test", headers={"A": "b*"}), "expect-request a.test --header A=b*"),
        (lambda it: it.expect_readable(host=True), "expect-readable --host"),
        (lambda it: it.expect_download("a", content="b", absent=True), "expect-download a --content b --absent"),
        (lambda it: it.expect_notification("a"), "expect-notification a"),
    ],
)
def test_a_pytest_method_gives_the_action_of_its_line(use, line):
    lines = []

    def record(kind, given):
        lines.append(action_from(kind, validated(ACTION_COMMANDS[kind.command], given)).line)
        return Done("", {"tabs": []})

    use(Preview("chromium", record))
    assert lines == [line]
