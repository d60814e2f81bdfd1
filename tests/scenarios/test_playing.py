"""One scenario, in both browsers, against an extension that meets it and several that each miss one line.

The manual's own scenario is played in tests/share/test_share.py.
"""

import pytest

from tests.in_process import run_in_process
from tests.support import ENGINES, page, write_extension

pytestmark = pytest.mark.browser

# The lines that some extension misses wait for nothing: the line before each has waited.
SCENARIO = """\
# Saves a name, after a while.
preview-navigate article
expect-text --host h1 ·
preview-open popup
expect-text --exact #out first visit
preview-type #name Zoë Two
preview-click #save
expect-text --absent Saving
expect-text --timeout 0 #out Saved Zoë Two
expect-storage local saved.name Zoë Two
expect-storage --timeout 0 local saved {"name": "Zoë Two", "sure": true}
preview-eval --engine firefox browser.runtime.getBrowserInfo()
preview-eval window.kind
expect-text --absent --timeout 0 #save Saving
"""
POPUP = """
if (!localStorage.seen) out.textContent = localStorage.seen = "first visit";
save.onclick = () => {
  out.textContent = "Saving";
  const name = document.querySelector("#name").value;
  setTimeout(() => {
    out.textContent = `Saved ${name}`;
    chrome.storage.local.set({ saved: { name, sure: true } });
  }, 300);
};
"""
NO_FIELD = 'document.querySelector("#name").remove()'
BODY = '<input id="name"><button id="save">Save</button><p id="out">ready</p>'


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    top = tmp_path_factory.mktemp("scenario")
    (top / "steps.txt").write_text(SCENARIO)

    def variant(name, changes):
        popup = POPUP
        for old, new in changes.items():
            popup = popup.replace(old, new)
        files = {"popup.html": page("popup.js", BODY)}
        content = 'document.querySelector("h1").append(" ·");'
        return write_extension(top / name, content=content, popup=popup, files=files).name

    names = [
        variant("right", {"save.onclick": "window.kind = navigator.vendor.length; save.onclick"}),
        variant("hidden-text", {"}, 300);": "out.hidden = true; }, 300);"}),
        variant("no-target", {"}, 300);": "save.remove(); }, 300);"}),
        variant("wrong-type", {"sure: true": "sure: 1"}),
        variant("throws", {"}, 300);": "missing(); }, 300);"}),
        # Another line in each engine. Only Chromium names a vendor.
        variant(
            "uneven", {"Saved ${": "Unsaved ${", "save.onclick": f"if (!navigator.vendor) {NO_FIELD}; save.onclick"}
        ),
    ]
    ran = run_in_process("-C", top, "verify", *names, "--scenario", "steps.txt", "--json")
    return {row["path"]: row for row in ran.json["extensions"]}


def test_it_passes_when_every_line_holds(played):
    assert played["right"]["verdict"] == "PASS"
    for result in played["right"]["engines"].values():
        assert result["storage"]["local"] == {"saved": {"name": "Zoë Two", "sure": True}}


@pytest.mark.parametrize(
    ("name", "engine", "line", "said"),
    [
        ("uneven", "chromium", 9, 'shows "Unsaved Zoë Two"'),
        ("uneven", "firefox", 6, "Nothing matches #name"),
        *(("hidden-text", engine, 9, 'shows ""') for engine in ENGINES),
        *(("no-target", engine, 14, "there is no #save") for engine in ENGINES),
        *(("wrong-type", engine, 11, '"sure": 1') for engine in ENGINES),
    ],
)
def test_a_wrong_expectation_fails_at_its_line(played, engine, name, line, said):
    result = played[name]["engines"][engine]
    (error,) = result["errors"]
    assert result["failed_step"]["line"].split()[0] == SCENARIO.splitlines()[line - 1].split()[0]
    assert result["failed_step"]["tree"].startswith("RootWebArea")
    assert (result["verdict"], result["rungs"]["hands"], error["file"], error["line"]) == (
        "FAIL",
        "FAIL",
        "steps.txt",
        line,
    )
    assert said in error["message"]


@pytest.mark.parametrize("engine", ENGINES)
def test_an_error_that_a_click_causes_fails(played, engine):
    result = played["throws"]["engines"][engine]
    assert (result["verdict"], [(error["file"], error["line"]) for error in result["errors"]]) == (
        "FAIL",
        [("popup.js", 9)],
    )


def test_what_a_line_reads_is_compared(played):
    assert played["right"]["differences"] == [{"where": "scenario.line 13", "chromium": 11, "firefox": 0}]
