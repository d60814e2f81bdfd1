"""An unsaved edit and another writer's, in the real page."""

import pytest
from playwright.sync_api import expect

from tests.support import Workspace, write_extension
from tests.web.code_tab import NO_BROWSER

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    with Workspace(write_extension(tmp_path_factory.mktemp("merging") / "notes"), **NO_BROWSER) as running:
        yield running


@pytest.fixture(scope="module")
def link(workspace):
    return workspace("code", "--no-browser").out.strip()


def edited(tab, file, text, added):
    file.write_text(text)
    tab.open(file.name)
    tab.append(added)
    return file


def test_edits_that_do_not_overlap_merge_while_the_user_types_and_undo_keeps_the_others(tab, folder):
    file = edited(tab, folder / "typed.txt", "one\ntwo", " and")
    file.write_text("ONE\ntwo")
    expect(tab.editor).to_contain_text("ONE")
    tab.page.keyboard.type(" more")
    tab.save()
    assert file.read_text() == "ONE\ntwo and more"
    tab.press("Control+z")
    tab.press("Control+z")
    expect(tab.find("#sheet .cm-line")).to_have_text(["ONE", "two"])
    tab.save()


def test_a_write_that_crosses_a_save_or_comes_while_the_page_is_closed_is_merged(tab, folder):
    file = edited(tab, folder / "crossed.txt", "top\n\nmiddle\n\n", "mine")

    def write_first(route):
        file.write_text("TOP\n\nmiddle\n\n")
        route.continue_()

    tab.page.route("**/api/save", write_first, times=1)
    tab.save()
    assert file.read_text() == "TOP\n\nmiddle\n\nmine"
    tab.append(" too")
    tab.page.goto("about:blank")
    file.write_text("TOP\n\nMIDDLE\n\nmine")
    tab.page.goto(tab.url)
    expect(tab.editor).to_contain_text("mine too")
    tab.save()
    assert file.read_text() == "TOP\n\nMIDDLE\n\nmine too"


@pytest.mark.parametrize(
    ("choice", "kept"),
    [("Keep mine", "a\nb mine"), ("Take theirs", "a\nb theirs"), ("Keep both", "a\nb mine\nb theirs")],
)
def test_a_clash_is_never_saved_outlasts_a_reload_and_offers_a_choice(tab, folder, choice, kept):
    file = edited(tab, folder / f"{choice}.txt", "a\nb", " mine")
    file.write_text("a\nb theirs")
    expect(tab.find("#clashes")).to_contain_text("overlap in 1 place")
    tab.press("Control+s")
    expect(tab.find("#trouble")).to_contain_text("was not saved")
    tab.page.reload()
    assert file.read_text() == "a\nb theirs"
    tab.button(choice).click()
    tab.save()
    assert file.read_text() == kept


def test_a_closed_edit_can_be_discarded_brought_back_and_recovered_over_a_newer_file(tab, folder):
    file = edited(tab, folder / "closed.txt", "a\n\nb", " mine")
    tab.button("Close closed.txt").click()
    file.write_text("theirs\n\nb")
    tab.find("#set-aside").get_by_role("button", name="closed.txt").click()
    tab.button("Discard").click()
    tab.button("Undo").click()
    tab.button("Recover my edit").click()
    expect(tab.editor).to_contain_text("mine")
    tab.page.reload()
    expect(tab.find("#save")).to_have_text("Save & rebuild 1")
    tab.save()
    assert file.read_text() == "theirs\n\nb mine"
