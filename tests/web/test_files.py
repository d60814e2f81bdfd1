"""Starting from an empty folder, and arranging files from the tree."""

import pytest
from playwright.sync_api import expect

from orchestrator.errors import Refusal
from orchestrator.history.api import History
from orchestrator.web import arranging
from tests.support import Workspace, eventually
from tests.web.code_tab import NO_BROWSER, Tab


@pytest.mark.browser
def test_an_empty_folder_offers_the_starters_and_files_are_arranged_by_keyboard(browser, tmp_path):
    def answer(key, text=None):
        tab.find("#tree").focus()
        tab.press(key)
        if text:
            tab.find("#dialog input").fill(text)
        tab.press("Enter")

    with (
        Workspace(tmp_path, **NO_BROWSER) as workspace,
        Tab(browser, workspace("code", "--no-browser").out.strip()) as tab,
    ):
        starter = tab.find(".starters button").first
        expect(starter).to_be_visible()
        expect(tab.find(".verdict:visible")).to_have_count(0)
        starter.click()
        expect(tab.find("#where")).to_have_text("manifest.json")

        for path in ("a/index.js", "b/index.js"):
            answer("n", path)
            expect(tab.find("#where")).to_have_text(path)
            expect(tab.find("#tree .cursor")).to_have_attribute("title", path)
        expect(tab.find(".file-tab .name")).to_have_text(["manifest.json", "index.js a", "index.js b"])
        tab.append("unsaved")
        answer("F2", "a/")
        expect(tab.find("#dialog .refusal")).to_contain_text("exists already")
        tab.find("#dialog input").fill("a/other.js")
        tab.press("Enter")
        expect(tab.find("#tree .cursor")).to_have_attribute("title", "a/other.js")
        tab.save()
        assert (tmp_path / "a/other.js").read_text() == "unsaved"
        answer("Delete")
        expect(tab.find("#checkpoints")).to_contain_text("Deleted a/other.js")
        messages = [one.message for one in History(tmp_path).checkpoints()]
        assert {"Created a/index.js", "Moved b/index.js to a/other.js"} <= set(messages)

        # The move has emptied b.
        tab.find("#tree [title=b]").click()
        answer("F2", "c")
        expect(tab.find("#tree .cursor")).to_have_attribute("title", "c")
        answer("Delete")
        expect(tab.find("#tree [title=c]")).to_have_count(0)
        assert not (tmp_path / "c").exists()

        tab.open("a/index.js")
        tab.append("set aside")
        tab.button("Close a/index.js").click()
        expect(tab.find("#set-aside li")).to_have_text("a/index.js")
        tab.find("#tree [title=a]").click()
        answer("F2", "lib")
        expect(tab.find("#set-aside li")).to_have_text("lib/index.js")
        tab.page.reload()
        tab.find("#set-aside").get_by_role("button", name="lib/index.js").click()
        tab.button("Recover my edit").click()
        expect(tab.editor).to_have_text("set aside")
        tab.save()

        answer("n", "manifest.json/a.js")
        expect(tab.find("#dialog .refusal")).to_have_text("manifest.json is a file, so it cannot hold another.")
        tab.press("Escape")

        tab.find("#tab-checkpoints").click()
        tab.find(".checkpoint", has_text="Moved b/index.js").get_by_role("button", name="Restore").click()
        eventually((tmp_path / "a/other.js").exists)
        expect(tab.find("#send")).to_be_visible()
        History(tmp_path).record_edits()
        assert History(tmp_path).checkpoints(1)[0].message.startswith("Back at the files of checkpoint")


def test_what_no_checkpoint_holds_is_deleted_only_for_good_and_a_link_goes_without_its_target(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/.env").write_text("KEY=1")
    (tmp_path / "linked").symlink_to("lib/.env")
    with pytest.raises(Refusal, match=r"No checkpoint holds lib/\.env"):
        arranging.delete(tmp_path, "lib", for_good=False)
    arranging.delete(tmp_path, "linked", for_good=True)
    assert (tmp_path / "lib/.env").exists()
    arranging.delete(tmp_path, "lib", for_good=True)
    assert not (tmp_path / "lib").exists()


@pytest.mark.parametrize("name", ["", ".", "..", "../out.js", "/tmp/a.js", "a/", ".git", ".orchestrator/a", "a\0"])
def test_a_path_that_is_no_file_of_the_tree_is_refused(tmp_path, name):
    workspace = tmp_path / "inside"
    workspace.mkdir()
    with pytest.raises(Refusal):
        arranging.create(workspace, name, "")
    with pytest.raises(Refusal):
        arranging.delete(workspace, name, for_good=True)
    assert list(tmp_path.rglob("*")) == [workspace]


def test_what_the_system_refuses_is_not_blamed_on_the_history(tmp_path):
    with pytest.raises(Refusal, match="That could not be done: File name too long"):
        arranging.create(tmp_path, "a" * 300, "")
