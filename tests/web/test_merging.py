"""An unsaved edit and another writer's, in the real page."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import Workspace, write_extension
from tests.web.code_tab import NO_BROWSER, Tab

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


def test_further_writes_leave_a_clash_to_be_chosen_and_keep_mine_keeps_their_other_lines(tab, folder):
    file, rule = folder / "popup.css", "p {{\n  width: {};\n{}}}\n".format
    file.write_text(rule("40px", ""))
    tab.open("popup.css")
    tab.replace(rule("44px", ""))
    for width, below in (("60px", ""), ("60px", "  color: red;\n"), ("70px", "  color: red;\n")):
        file.write_text(rule(width, below))
        expect(tab.find("#clashes pre")).to_have_text(["width: 44px;", f"width: {width};"])
        expect(tab.find("#sheet .cm-line")).to_have_text(rule("44px", below).split("\n"))
    expect(tab.find("#sheet .clash")).to_have_text("width: 44px;")
    tab.press("Control+s")
    expect(tab.find("#trouble")).to_contain_text("was not saved")
    assert file.read_text() == rule("70px", "  color: red;\n")
    tab.button("Keep mine").click()
    expect(tab.find("#sheet .clash")).to_have_count(0)
    tab.save()
    assert file.read_text() == rule("44px", "  color: red;\n")


def test_no_order_of_edits_writes_rewinds_and_reloads_loses_a_side_or_saves_a_clash(browser, link):
    with Tab(browser, link) as tab:
        expect(tab.find("#where")).to_have_text("manifest.json")
        # The page's own editor must not follow the made-up disk.
        tab.page.route("**/static/js/main.js", lambda route: route.fulfill(content_type="text/javascript", body=""))
        tab.page.reload()
        clashes_met = tab.page.evaluate(Path(__file__).with_name("edit_orders.js").read_text(), list(range(1, 101)))
    assert clashes_met > 100


def test_a_draft_with_the_markers_of_format_1_is_a_clash_again(tab, folder):
    (folder / "old.txt").write_text("a\ntheirs\nb")
    text = "a\n<<<<<<< your edit\nmine\n=======\ntheirs\n>>>>>>> on disk\nb"
    draft = {"id": "1", "path": "old.txt", "text": text, "base": "a\ntheirs\nb", "version": "0", "time": 1}
    tab.page.evaluate(
        "([key, draft]) => localStorage.setItem(key, draft)", [f"draft\n1\n{folder}\n1", json.dumps(draft)]
    )
    tab.page.reload()
    expect(tab.find("#clashes pre")).to_have_text(["mine", "theirs"])
    tab.button("Keep mine").click()
    tab.save()
    assert (folder / "old.txt").read_text() == "a\nmine\nb"


def test_the_file_that_a_closed_one_uncovers_is_as_on_disk(tab, folder):
    for name in ("a.txt", "b.txt"):
        (folder / name).write_text("old")
        tab.open(name)
    (folder / "a.txt").write_text("new")
    # Once the page shows this later write, it has been told of the first.
    (folder / "b.txt").write_text("newer")
    expect(tab.editor).to_have_text("newer")
    tab.button("Close b.txt").click()
    expect(tab.find("#where")).to_have_text("a.txt")
    assert tab.editor.inner_text() == "new"


def test_an_input_method_composes_through_another_writers_edit_and_its_enter_opens_no_file(tab, folder):
    file = edited(tab, folder / "ime.txt", "one\n\n", "two ")
    tab.compose("に", "にほん")
    expect(tab.editor).to_contain_text("two にほん")
    file.write_text("ONE\n\n")
    expect(tab.editor).to_contain_text("ONE")
    tab.compose("にほんご", chosen="日本語")
    expect(tab.editor).to_contain_text("日本語")
    tab.save()
    assert file.read_text() == "ONE\n\ntwo 日本語"

    (folder / "日本.txt").write_text("")
    expect(tab.find("#tree [title='日本.txt']")).to_be_visible()
    for shortcut, field in (("Control+k", "#line"), ("Control+p", "#filter")):
        tab.press(shortcut)
        tab.compose("にほん", "日本", chosen="日本")
        expect(tab.find(field)).to_have_value("日本")
    tab.press("Enter")
    expect(tab.find("#where")).to_have_text("日本.txt")
    expect(tab.find(".entry")).to_have_count(0)
