"""`--from` and `preview-update`: the update in place, and the user's choices."""

import shutil

import pytest

from orchestrator.errors import UsageError
from orchestrator.verify.update.choices import lost_choices
from orchestrator.verify.update.old_versions import old_versions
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
        ({"theme": "dark"}, {}, {"updatedFrom": "1.0"}, ["theme"]),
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


WORKER, EVENT_PAGE = {"background": {"service_worker": "a.js"}}, {"background": {"scripts": ["a.js"]}}
GECKO = {"browser_specific_settings": {"gecko": {"id": "a@cases.test"}}}


def write_archives(folder, manifests, files=None):
    folder.mkdir()
    for name, manifest in manifests.items():
        unpacked = write_extension(folder.parent / "unpacked" / name, files=files or {"a.js": ""}, manifest=manifest)
        shutil.move(shutil.make_archive(unpacked, "zip", unpacked), folder / name)
    return folder


@pytest.mark.parametrize(
    ("manifests", "taken"),
    [
        ({"a.zip": EVENT_PAGE, "b.zip": WORKER}, ["b.zip", "a.zip"]),
        ({"a.zip": {"manifest_version": 2}, "b.zip": {}}, ["b.zip", "a.zip"]),
        ({"a.zip": GECKO, "b.zip": {}}, ["b.zip", "a.zip"]),
        ({"a.xpi": GECKO, "a.zip": GECKO}, ["a.zip", "a.xpi"]),
        ({"chrome-tabs-1.zip": EVENT_PAGE, "chrome-tabs-2.zip": WORKER}, ["chrome-tabs-2.zip", "chrome-tabs-1.zip"]),
        ({f"a-{name}.zip": {} for name in ("edge", "chrome", "firefox", "sources")}, ["a-chrome.zip", "a-firefox.zip"]),
        ({"a-chrome.zip": WORKER, "a-sources.zip": {}}, ["a-chrome.zip", "a-chrome.zip"]),
        ({"a.zip": WORKER}, ["a.zip", "a.zip"]),
    ],
)
def test_each_browser_takes_its_own_package_from_a_folder(tmp_path, manifests, taken):
    folder = write_archives(tmp_path / "release", manifests)
    (folder / "checksums.txt").write_text("")
    assert [path.name for path in old_versions([("release", folder)], ENGINES).values()] == taken


def test_an_extension_that_holds_an_archive_is_no_folder_of_archives(tmp_path):
    folder = write_extension(write_archives(tmp_path / "old", {"a.zip": {}}))
    assert old_versions([("old", folder)], ["firefox"]) == {"firefox": folder}


@pytest.mark.parametrize(
    ("manifests", "says"),
    [
        ({"a-1.zip": WORKER, "a-2.zip": WORKER}, "several old versions for Chromium: a-1.zip, a-2.zip"),
        ({"chrome.zip": {}, "edge.zip": {}, "firefox.zip": {}}, "No browser would take edge.zip"),
    ],
)
def test_no_old_version_that_was_named_is_dropped(tmp_path, manifests, says):
    folder = write_archives(tmp_path / "release", manifests)
    with pytest.raises(UsageError, match=says):
        old_versions([(name, folder / name) for name in manifests], ENGINES)


@pytest.mark.browser
def test_each_browser_updates_from_its_own_package(tmp_path):
    write_archives(
        tmp_path / "old", {"a.zip": {"version": "0.1", **WORKER}, "b.zip": {"version": "0.2", **EVENT_PAGE, **GECKO}}
    )
    write_extension(tmp_path / "new", "", **GECKO)
    ran = run("verify", "new", "--from", "old/b.zip", "--from", "old/a.zip", "--json", cwd=tmp_path)
    assert (ran.code, [ran.engines[engine]["updated_from"] for engine in ENGINES]) == (0, ["0.1", "0.2"])


@pytest.mark.browser
@pytest.mark.parametrize(
    ("old", "new", "options", "warns"),
    [({}, GECKO, (), False), (GECKO, {}, (), True), ({}, {}, ("--no-adapt",), False)],
    ids=["old-derived", "new-derived", "none"],
)
def test_an_id_that_the_author_did_not_declare_fails_no_update(tmp_path, old, new, options, warns):
    files = {"a.js": NOTES_THE_UPDATE}
    write_extension(tmp_path / "old", files=files, manifest=EVENT_PAGE, **old)
    write_extension(tmp_path / "new", files=files, version="1.1", manifest=EVENT_PAGE, **new)
    (tmp_path / "steps.txt").write_text(
        "preview-update new\nexpect-storage update '\"1.0\"'\nexpect-storage install true"
    )
    assert run("firefox", "old", "--scenario", "steps.txt", *options, cwd=tmp_path).code == 0
    ran = run("firefox", "new", "--from", "old", *options, cwd=tmp_path)
    assert (ran.code, "declares none" in ran.out) == (0, warns), ran.out
