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
    assert "`" not in tab.find(".entry.help").inner_text()
    assert {"verify", "rewind", "/new", "clear"} <= set(names) and not {"serve", "setup", "code"} & set(names)
    lefts = tab.find(".entry.help span").evaluate_all("cells => cells.map(cell => cell.offsetLeft)")
    assert len(set(lefts)) == 1
    tab.send("clear")
    expect(tab.find(".entry")).to_have_count(0)


def test_pasted_commands_run_in_turn_and_a_variable_is_neither_shown_nor_kept(tab):
    tab.run("clear", "")
    tab.run("checkpoint first\nbranches", "branch")
    expect(tab.find(".entry.line")).to_have_text(["checkpoint first", "branches"])
    tab.run("export ANTHROPIC_API_KEY=hunter2", "run orchestrator code there again")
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
    tab.find("#tab-diagnostics").click()
    tab.press("Escape")
    expect(tab.find(".entry").last).to_have_text("Stopped.")


def test_a_question_takes_a_typed_answer_and_only_what_exposes_is_asked_about(tab, model):
    model.script(call("share", list=True), call("share", revoke=True), say("I have asked."))
    tab.send("Please end the links")
    for asked, typed in [("Run share --list?", "Yes"), ("Run share --revoke?", "no")]:
        expect(tab.find(".question.asking p")).to_have_text(asked)
        tab.page.keyboard.type(f"{typed}\n")
    expect(tab.console).to_contain_text("I have asked.")
    listed, revoked = model.requests[-1].results[-2:]
    assert "not-confirmed" not in listed and revoked.startswith("not-confirmed")
    tab.send("clear")
    for count, line in enumerate(["share --list", "share --revoke"], 1):
        tab.send(line)
        expect(tab.find(".entry.output")).to_have_count(count)
    expect(tab.find(".question")).to_have_count(0)


def test_a_prompt_about_a_constant_is_sent_and_up_passes_one_of_several_lines(tab, model):
    prompts = ["MAX_COUNT = 10 should be the limit", "Please do this\nand that"]
    for number, prompt in enumerate(prompts):
        model.script(say(f"Answer {number}."))
        tab.run(prompt, f"Answer {number}.")
    assert model.requests[-1].prompts[-1].startswith(prompts[1])
    for key, recalled in [("ArrowUp", prompts[1]), ("ArrowUp", prompts[0]), ("ArrowDown", prompts[1])]:
        tab.press(key)
        expect(tab.find("#line")).to_have_value(recalled)
    for key in ("ArrowLeft", "ArrowUp"):
        tab.press(key)
    expect(tab.find("#line")).to_have_value(prompts[1])
    tab.find("#line").fill("")


def test_the_console_follows_a_shells_turn_a_rewind_a_resume_and_a_summary(tab, folder, model):
    turns = tab.find(".entry.line", has_text="Please")
    expect(tab.button("New conversation")).to_be_enabled()
    tab.button("New conversation").click()
    expect(turns).to_have_count(0)
    model.script(say("First done."), call("list_files"), say("Second done."))
    tab.run("Please do the first", "First done.")
    second = Workspace(folder, **model.variables)("ask", "Please do the second", "--json").json
    expect(turns).to_have_text(["Please do the first", "Please do the second"])
    expect(tab.find(".entry.tool.ok summary")).to_have_text("list_files")

    branch = History(folder).rewind(int(second["checkpoint"])).branch
    expect(turns).to_have_text(["Please do the first"])
    tab.run(f"resume-branch {branch.id}", "Resumed")
    tab.page.reload()
    expect(tab.find(".entry.text")).to_have_text(["First done.", "Second done."])

    History(folder).compact(second["turn"] - 1, "The first was done.")
    expect(tab.find(".entry.forgotten")).to_have_text(["Please do the first", "First done."])
    expect(tab.find(".entry.forgotten + .entry.summary")).to_contain_text("The first was done.")


def test_markdown_is_drawn_an_empty_answer_is_named_and_an_old_conversation_can_be_resumed(tab, model):
    items = (
        "- [one](javascript:alert(1))\n- ![two](https://a.test/b.png)\n- [x] R&amp;D &lt;i&gt; &#65; &no; [a.js](a.js)"
    )
    model.script(say(f"**Bold** `a &lt; b` {HTML}\n\n{items}"), say("Looking.") + call("list_files"), say(""))
    tab.run("Please format", "Bold")
    answer = tab.find(".entry.text").last
    expect(answer.locator("strong, code")).to_have_text(["Bold", "a &lt; b"])
    expect(answer.locator("li")).to_have_text(["one", "two", "☑ R&D <i> A &no; a.js"])
    expect(answer.locator("a, img, i")).to_have_count(0)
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
        tab.run("Make it blue", "Set the variables in a shell, and run orchestrator code there again.")
