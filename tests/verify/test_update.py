"""`--from` and `preview-update`: the update in place, and the user's choices."""

import pytest

from orchestrator.verify.update.choices import lost_choices
from tests.support import ENGINES, run, write_extension

NOTES_THE_UPDATE = "chrome.runtime.onInstalled.addListener(({reason, previousVersion}) => chrome.storage.local.set({[reason]: previousVersion ?? true}));"
ADDS_A_BUTTON = """document.body.append(Object.assign(document.createElement("button"), {id: "save", textContent: "Save",
  onclick: () => chrome.storage.local.set({saved: 1})}));"""


@pytest.mark.parametrize(
    ("used", "new_defaults", "updated", "lost"),
    [
        ({"theme": "dark"}, {"theme": "light"}, {"theme": "light"}, ["theme"]),
        ({"theme": "dark"}, {"theme": "system"}, {"theme": "system"}, ["theme"]),
        ({"theme": "dark"}, {"at": 1700000000000}, {"at": 1700000000999}, ["theme"]),
        ({"theme": "dark"}, {"theme": "light"}, {"theme": "dark"}, []),
        ({"theme": "dark"}, {"look": {"theme": "light"}}, {"look": {"theme": "dark"}}, []),
        ({"theme": "dark"}, {"dark": False}, {"dark": True}, []),
        ({"theme": "dark"}, {"look": "dark"}, {"look": "dark"}, []),
        ({"theme": "light", "seen": 1700000000000}, {"theme": "system"}, {"theme": "system"}, []),
    ],
)
def test_a_choice_is_lost_when_it_is_a_default_again_and_was_not_carried_elsewhere(used, new_defaults, updated, lost):
    areas = ({"local": values} for values in ({"theme": "light"}, used, new_defaults, updated))
    assert [one.path[1] for one in lost_choices(*areas)] == lost


@pytest.mark.browser
def test_a_scenario_updates_in_place_with_its_page_open(tmp_path):
    for name, version in (("old", "1.0"), ("new", "1.1")):
        write_extension(tmp_path / name, NOTES_THE_UPDATE, manifest={"name": "A", "version": version})
    lines = [
        "preview-type #query kept",
        "preview-update new",
        "expect-storage update '\"1.0\"'",
        "expect-storage install true",
        "expect-text #query kept",
    ]
    (tmp_path / "steps.txt").write_text("\n".join(lines))
    ran = run("verify", "old", "--scenario", "steps.txt", cwd=tmp_path)
    assert ran.code == 0, ran.out


@pytest.mark.browser
def test_errors_on_the_old_data_and_in_the_page_left_open_fail(tmp_path):
    write_extension(
        tmp_path / "old", "chrome.storage.local.set({tags: 'a,b'});", ADDS_A_BUTTON, "", manifest={"name": "A"}
    )
    popup = "chrome.storage.local.get({tags: []}).then(({tags}) => tags.map(String));"
    write_extension(tmp_path / "new", "", ADDS_A_BUTTON, popup, manifest={"name": "A", "version": "1.1"})
    engines = run("verify", "new", "--from", "old", "--json", cwd=tmp_path).engines
    found = {engine: [(one["file"], one["steps"]) for one in engines[engine]["errors"]] for engine in ENGINES}
    in_popup = ("popup.js", ["preview-update new", "preview-open popup"])
    assert in_popup in found["firefox"]
    assert sorted(found["chromium"]) == [("content.js", ["preview-update new", "preview-click #save"]), in_popup]


@pytest.mark.browser
def test_the_same_version_another_id_and_an_old_version_that_is_refused(tmp_path):
    write_extension(tmp_path / "old", browser_specific_settings={"gecko": {"id": "old@cases.test"}})
    write_extension(tmp_path / "new", browser_specific_settings={"gecko": {"id": "new@cases.test"}})
    write_extension(tmp_path / "broken", version=7)
    errors = run("firefox", "new", "--from", "old", "--json", cwd=tmp_path).engines["firefox"]["errors"]
    assert [error["message"][:24] for error in errors] == ["The version did not rise", "The Gecko id has changed"]
    ran = run("firefox", "new", "--from", "broken", cwd=tmp_path)
    assert (ran.code, "Firefox does not run the old version" in ran.out) == (3, True)
