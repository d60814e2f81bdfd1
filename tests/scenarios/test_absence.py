"""An absence holds only once the extension is quiet, and over all that the page shows."""

import pytest

from tests.support import ENGINES, page, verify_each, write_extension

pytestmark = pytest.mark.browser

SCENARIO = """\
preview-open popup
preview-click #save
expect-text --absent --timeout 0 "Could not save"
expect-storage --absent --timeout 0 failure
expect-badge --timeout 0 ''
"""
SAID = "'Could <b>not</b> save'"
ADD = "document.createElement('div')"
# What a click does 300 ms later, and the line that must fail.
LATER = {
    "beside-the-body": (f"document.documentElement.appendChild({ADD}).innerHTML = {SAID}", 3),
    "in-a-closed-root": (f"document.body.appendChild({ADD}).attachShadow({{ mode: 'closed' }}).innerHTML = {SAID}", 3),
    "in-a-frame": (f"frames[0].document.body.innerHTML = {SAID}", 3),
    "stored": ("chrome.storage.local.set({ failure: 1 })", 4),
    "badge": ("chrome.action.setBadgeText({ text: '!' })", 5),
    "hidden": (f"Object.assign(document.body.appendChild({ADD}), {{ hidden: true, innerHTML: {SAID} }})", None),
    "in-a-field": ("note.value = 'Could not save'", None),
}


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    top = tmp_path_factory.mktemp("absence")
    (top / "steps.txt").write_text(SCENARIO)
    files = {"popup.html": page("popup.js", '<button id="save">Save</button><input id="note"><iframe></iframe>')}
    folders = [
        write_extension(top / name, popup=f"save.onclick = () => setTimeout(() => {{ {code} }}, 300);", files=files)
        for name, (code, _) in LATER.items()
    ]
    return verify_each(folders, "--scenario", top / "steps.txt")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", LATER)
def test_what_comes_later_is_not_absent(played, name, engine):
    line = LATER[name][1]
    assert [error["line"] for error in played[name][engine]["errors"]] == ([line] if line else [])
    assert played[name][engine]["verdict"] == ("FAIL" if line else "PASS")
