"""The real page's editor, files and agent, over one preview with a scripted model.

Nothing here looks at a browser's verdict, so the preview is given no browsers, which would judge every edit.
"""

import shutil

import pytest
from playwright.sync_api import expect

from orchestrator.history.api import History
from tests.scripted_model import KEY, ScriptedModel, call, hang, say
from tests.support import Workspace, eventually, write_extension
from tests.web.code_tab import HTML, Tab

pytestmark = pytest.mark.browser

NO_BROWSER = {"ORCHESTRATOR_CHROMIUM": "/absent", "ORCHESTRATOR_FIREFOX": "/absent"}
IDLE_SECONDS = 8


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    with Workspace(write_extension(tmp_path_factory.mktemp("code") / "paint", popup=""), **NO_BROWSER) as running:
        # Started by a shell that has no model.
        running("build")
        yield running


@pytest.fixture(scope="module")
def link(workspace, model):
    return Workspace(workspace.folder, **NO_BROWSER, **model.variables)("code", "--no-browser").out.strip()


def test_the_agents_edit_is_marked_reviewed_cleared_and_rewound(tab, folder, model):
    model.script(
        call("changes"),
        say(f"Writing {HTML}") + call("write_file", path="notes/a.txt", content=f"{HTML}\n"),
        call("write_file", path="notes/b.txt", content="b\n"),
        say("Both are written."),
    )
    tab.run("Please write two notes", "Both are written.")
    expect(tab.console).to_contain_text(f"Writing {HTML}")
    expect(tab.find(".entry.tool.ok summary").last).to_have_text("write_file notes/b.txt")
    expect(tab.find("#marked h2")).to_have_text("Changed by the agent 2")
    expect(tab.page).to_have_title("(2) Code · paint")
    assert not any(KEY.encode() in file.read_bytes() for file in folder.rglob("*") if file.is_file())

    tab.button("Review changes").click()
    expect(tab.find("#dialog .added code")).to_have_text([f"+{HTML}", "+b"])
    expect(tab.find('img[src="x"]')).to_have_count(0)
    tab.press("Escape")
    tab.find("#marked").get_by_role("button", name="notes/a.txt").click()
    expect(tab.find("#marked li")).to_have_text(["notes/b.txt"])
    tab.open("notes/b.txt")
    expect(tab.find("#marked")).to_be_hidden()
    expect(tab.page).to_have_title("Code · paint")

    tab.find("#tab-checkpoints").click()
    tab.find(".turn", has_text="Please write two notes").get_by_role("button", name="Rewind").click()
    expect(tab.find("#sheet")).to_contain_text("There is no such file.")
    assert not (folder / "notes").exists()
    tab.find("#tab-checkpoints").click()
    tab.find("#checkpoints").get_by_role("button", name="Resume").click()
    expect(tab.editor).to_have_text("b")


def test_the_agent_writes_over_an_unsaved_edit_and_neither_side_is_lost(tab, folder, model):
    (folder / "shared.txt").write_text("first\n")
    tab.open("shared.txt")
    tab.append("mine")
    model.script(call("changes"), call("write_file", path="shared.txt", content="the agent's\n"), say("Rewritten."))
    tab.run("Please rewrite the shared note", "Rewritten.")
    expect(tab.find("#marked li")).to_have_text("shared.txt")
    expect(tab.editor).to_contain_text("the agent's")

    tab.page.reload()
    tab.find("#marked").get_by_role("button", name="shared.txt").click()
    expect(tab.editor).to_contain_text("mine")
    tab.save()
    assert (folder / "shared.txt").read_text() == "the agent's\nmine"

    tab.find("#tab-checkpoints").click()
    tab.find(".checkpoint", has_text="Wrote shared.txt").get_by_role("button", name="Restore").click()
    expect(tab.editor).to_have_text("the agent's")


def test_an_edit_outlives_a_reload_its_files_deletion_and_the_closing_of_its_tab(tab, folder):
    (folder / "draft.txt").write_text("a")
    tab.open("draft.txt")
    tab.append("b")
    tab.page.reload()
    expect(tab.editor).to_have_text("ab")
    tab.button("Close draft.txt").click()
    tab.find("#set-aside").get_by_role("button", name="draft.txt").click()
    tab.button("Recover my edit").click()
    expect(tab.find("#save")).to_have_text("Save & rebuild 1")
    (folder / "draft.txt").unlink()
    tab.button("Recover my edit").click()
    expect(tab.editor).to_have_text("ab")
    tab.save()
    assert (folder / "draft.txt").read_text() == "ab"


def test_a_turn_streams_can_be_stopped_and_asks_before_it_publishes(tab, model):
    model.script(hang("Thinking aloud "))
    tab.send("Please take your time")
    expect(tab.console).to_contain_text("Thinking aloud")
    tab.button("Stop").click()
    expect(tab.find(".entry").last).to_have_text("Stopped.")

    publish = call("publish", store="chrome", path="absent", dry_run=True)
    model.script(publish, publish, say("I asked twice."))
    tab.send("Please ship it")
    expect(tab.find(".question.asking")).to_contain_text("publish --store chrome")
    tab.button("Refuse").click()
    expect(tab.find(".question.failed")).to_be_visible()
    tab.button("Allow").click()
    expect(tab.console).to_contain_text("I asked twice.")
    refused, allowed = model.requests[-1].results[-2:]
    assert "not-confirmed" in refused and "absent" in allowed


def test_new_with_a_request_after_it_starts_afresh(tab, folder, model):
    model.script(say("It is red."), say("It is blue."))
    tab.run("Make it red", "It is red.")
    tab.run("/new Make it blue", "It is blue.")
    assert [turn.prompt for turn in History(folder).conversation().turns] == ["Make it blue"]


def test_the_pages_agent_cannot_stop_the_page(tab, link, model):
    model.script(call("stop"), say("It is tidy."))
    tab.run("Tidy up", "It is tidy.")
    assert model.requests[-1].results[-1].startswith("not-allowed") and tab.page.request.get(link).status == 200


def test_the_line_refuses_what_reaches_beyond_the_workspace(tab):
    tab.run("preview-verify --online", "Only the user may give --online")
    tab.run("lint ../elsewhere", "outside the workspace")
    tab.run("serve", "Only the user may run serve")


def test_every_kind_of_file_opens_and_text_keeps_its_bytes(tab, folder):
    name = f"é {HTML}.txt"
    (folder / name).write_bytes("\ufeffé\r\n".encode())
    (folder / "data.bin").write_bytes(b"\0\1")
    tab.find("#save").screenshot(path=folder / "shot.png")
    tab.open(name)
    expect(tab.find("#format")).to_have_text("UTF-8 with BOM, CRLF")
    tab.append("b\nc")
    tab.save()
    assert (folder / name).read_bytes() == "\ufeffé\r\nb\r\nc".encode()
    expect(tab.find("#checkpoints")).to_contain_text(HTML)
    expect(tab.find('img[src="x"]')).to_have_count(0)
    tab.open("data.bin")
    expect(tab.find("#sheet")).to_contain_text("A binary file of 2 bytes.")
    expect(tab.editor).to_have_count(0)
    tab.open("shot.png")
    expect(tab.find("#sheet img")).not_to_have_js_property("naturalWidth", 0)


def test_a_tree_of_3000_files_works_by_keyboard_with_few_elements(tab, folder):
    # Packages and checkpoints leave this folder out, which spares the other tests its weight.
    many = folder / ".vscode"
    many.mkdir()
    for number in range(3000):
        (many / f"n{number}.txt").write_text(f"note {number}")
    tab.open(".vscode/n2999.txt")
    assert tab.find("#tree .row").count() < 60
    tab.find("#tree").focus()
    for key in ("ArrowLeft", "ArrowLeft", "ArrowRight", "ArrowRight", "ArrowDown", "Enter"):
        tab.press(key)
    expect(tab.editor).to_have_text("note 1")
    expect(tab.editor).to_be_focused()
    tab.press("Escape")
    tab.press("Tab")
    expect(tab.editor).not_to_be_focused()
    shutil.rmtree(many)


def test_a_broken_workspace_opens_stays_awake_and_unsaved_text_outlives_its_preview(browser, tmp_path):
    folder = write_extension(tmp_path / "broken", files={"manifest.json": "{", "orchestrator.toml": "engine ="})
    with (
        Workspace(folder, **NO_BROWSER) as workspace,
        Tab(browser, workspace("code", "--no-browser").out.strip()) as tab,
    ):
        expect(tab.find("#cards")).to_contain_text("orchestrator.toml cannot be read")
        tab.open("orchestrator.toml")
        tab.replace(f"idle_timeout = {IDLE_SECONDS}\n")
        tab.save()
        tab.expect_verdicts("FAIL")
        tab.open("manifest.json")
        tab.append('"unsaved"')

        workspace("stop")
        expect(tab.find("#gone")).to_contain_text("The preview has stopped.")
        expect(tab.find(".card .verdict")).to_have_text(["Stopped", "Stopped"])
        with tab.page.expect_download() as download:
            tab.button("Download unsaved text").click()
        assert download.value.path().read_text() == '{"unsaved"'

        tab.page.on("dialog", lambda dialog: dialog.accept())
        tab.page.goto(workspace("code", "--no-browser").out.strip())
        expect(tab.editor).to_have_text('{"unsaved"')
        preview = workspace.process
        tab.page.wait_for_timeout((IDLE_SECONDS + 1) * 1000)
        assert workspace.process == preview
        tab.page.close()
        eventually(lambda: not (folder / ".orchestrator" / "preview.json").exists(), 90)
