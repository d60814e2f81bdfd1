"""The Code tab's line and console, with a scripted model."""

import pytest
from playwright.sync_api import expect

from orchestrator.history.api import History
from tests.scripted_model import ScriptedModel, call, hang, say
from tests.support import Workspace, write_extension
from tests.web.code_tab import HTML, NO_BROWSER, Tab

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    with Workspace(write_extension(tmp_path_factory.mktemp("line") / "notes"), **NO_BROWSER) as running:
        yield running


@pytest.fixture(scope="module")
def link(workspace, model):
    Workspace(workspace.folder, **NO_BROWSER, **model.variables)("code", "--no-browser")
    # The tests' prompts show that a shell with no model has not removed it.
    again = workspace("code", "--no-browser")
    assert "This shell sets no model, so the page keeps" in again.err
    return again.out.strip()


def test_help_is_in_columns_and_lists_only_what_the_line_runs(tab):
    tab.run("help", "preview-click")
    names = tab.find(".entry.help code").all_inner_texts()
    assert {"verify", "rewind"} <= set(names) and not {"serve", "setup", "code"} & set(names)
    lefts = tab.find(".entry.help span").evaluate_all("cells => cells.map(cell => cell.offsetLeft)")
    assert len(set(lefts)) == 1
    tab.send("clear")
    expect(tab.find(".entry")).to_have_count(0)


def test_pasted_commands_run_in_turn_and_a_variable_is_neither_shown_nor_kept(tab):
    tab.run("clear", "")
    tab.run("checkpoint first\nbranches", "branch")
    expect(tab.find(".entry.line")).to_have_text(["checkpoint first", "branches"])
    tab.run("export ANTHROPIC_API_KEY=hunter2", "run `orchestrator code` there again")
    tab.press("ArrowUp")
    assert "hunter2" not in tab.page.content() + tab.find("#line").input_value()
    tab.find("#line").fill("")


def test_stopping_a_turn_by_word_and_by_esc_but_not_by_a_double_click(tab, model):
    model.script(hang("Thinking aloud "))
    tab.find("#line").fill("Please take your time")
    tab.find("#send").dblclick(delay=100)
    expect(tab.console).to_contain_text("Thinking aloud")
    tab.find("#line").fill("lint")
    tab.press("Enter")
    expect(tab.find("#trouble")).to_contain_text("still running")
    tab.find("#line").fill("Stop")
    tab.press("Enter")
    expect(tab.find(".entry").last).to_have_text("Stopped.")
    expect(tab.find("#trouble")).to_be_hidden()
    tab.run("Stop", "Nothing is running.")

    model.script(call("share"))
    tab.send("Please show it to them")
    expect(tab.find(".question.asking")).to_contain_text("gets the extension's packages")
    expect(tab.button("Refuse")).to_be_focused()
    tab.press("Escape")
    expect(tab.find(".entry").last).to_have_text("Stopped.")


def test_markdown_is_drawn_an_empty_answer_is_named_and_an_old_conversation_can_be_resumed(tab, model):
    model.script(
        say(f"**Bold** `a < b` {HTML}\n\n- [one](javascript:alert(1))\n- ![two](https://a.test/b.png)"), say("")
    )
    tab.run("Please format", "Bold")
    answer = tab.find(".entry.text").last
    expect(answer.locator("strong, code")).to_have_text(["Bold", "a < b"])
    expect(answer.locator("li")).to_have_count(2)
    expect(answer.locator("a, img")).to_have_count(0)
    tab.run("Please say nothing", "The model gave no answer.")
    tab.send("/new")
    tab.find("#tab-checkpoints").click()
    row = tab.find(".checkpoint", has_text="last: Please say nothing")
    expect(row.get_by_role("button", name="Resume")).to_be_visible()


def test_mark_all_as_seen_leaves_a_write_that_came_after_the_dialog_opened(tab, folder):
    def agent_writes(name, text):
        History(folder).changes(mark_read=True)
        with History(folder).agent_writes(name):
            (folder / name).write_text(text)

    agent_writes("a.txt", "first")
    agent_writes("b.txt", "first")
    expect(tab.find("#marked li")).to_have_count(2)
    tab.button("Review changes").click()
    expect(tab.find("#dialog .diff")).to_have_count(2)
    agent_writes("a.txt", "second")
    tab.button("Mark all as seen").click()
    expect(tab.find("#marked li")).to_have_text(["a.txt"])


def test_a_new_preview_shows_the_conversation_and_says_how_to_get_a_model(browser, tmp_path):
    with History(write_extension(tmp_path / "a")).begin_turn("Make it red") as turn:
        turn.end("It is red.")
    with (
        Workspace(tmp_path / "a", **NO_BROWSER) as workspace,
        Tab(browser, workspace("code", "--no-browser").out.strip()) as tab,
    ):
        expect(tab.find(".entry")).to_have_text(["Make it red", "It is red."])
        tab.run("Make it blue", "Set the variables in a shell, and run `orchestrator code` there again.")
