"""One scenario, in both browsers, against an extension that meets it and several that each miss one line."""

import re

import pytest

from tests.support import COUNTER, ENGINES, ROOT, page, run, write_extension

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
BODY = '<input id="name"><button id="save">Save</button><p id="out">ready</p>'


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    top = tmp_path_factory.mktemp("scenario")
    (top / "steps.txt").write_text(SCENARIO)

    def variant(name, old="", new=""):
        files = {"popup.html": page("popup.js", BODY.replace(old, new))}
        content = 'document.querySelector("h1").append(" ·");'
        return write_extension(top / name, content=content, popup=POPUP.replace(old, new), files=files).name

    names = [
        variant("right", "save.onclick", "window.kind = navigator.vendor.length; save.onclick"),
        variant("wrong-text", "Saved ${", "Unsaved ${"),
        variant("hidden-text", "}, 300);", "out.hidden = true; }, 300);"),
        variant("wrong-type", "sure: true", "sure: 1"),
        variant("no-field", 'id="name"', 'id="other"'),
        variant("throws", "}, 300);", "missing(); }, 300);"),
    ]
    ran = run("-C", top, "verify", *names, "--scenario", "steps.txt", "--json")
    return {row["path"]: row for row in ran.json["extensions"]}


def test_it_passes_when_every_line_holds(played):
    assert played["right"]["verdict"] == "PASS"
    for lane in played["right"]["engines"].values():
        assert lane["storage"]["local"] == {"saved": {"name": "Zoë Two", "sure": True}}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("name", "line", "said"),
    [
        ("wrong-text", 9, 'shows "Unsaved Zoë Two"'),
        ("hidden-text", 9, 'shows ""'),
        ("wrong-type", 11, '"sure": 1'),
        ("no-field", 6, "Nothing matches #name"),
    ],
)
def test_a_wrong_expectation_fails_at_its_line(played, engine, name, line, said):
    lane = played[name]["engines"][engine]
    (error,) = lane["errors"]
    assert (lane["verdict"], lane["rungs"]["hands"], error["file"], error["line"]) == (
        "FAIL",
        "FAIL",
        "steps.txt",
        line,
    )
    assert said in error["message"]


@pytest.mark.parametrize("engine", ENGINES)
def test_an_error_that_a_click_causes_fails(played, engine):
    (error,) = played["throws"]["engines"][engine]["errors"]
    assert (error["file"], error["line"]) == ("popup.js", 9)


def test_what_a_line_reads_is_compared(played):
    assert played["right"]["differences"] == [{"where": "scenario.line 13", "chromium": 11, "firefox": 0}]


def test_the_manuals_scenario_passes(tmp_path):
    (tmp_path / "clicks.txt").write_text(re.search(r"```\n(.*?)```", (ROOT / "docs/testing.md").read_text(), re.S)[1])
    assert run("verify", COUNTER, "--engine", "chromium", "--scenario", tmp_path / "clicks.txt").last_line == "PASS"
