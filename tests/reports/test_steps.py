"""The report's steps and pictures say what happened, and show the place."""

import base64
from io import BytesIO
from zipfile import ZipFile

import pytest
from lxml import html
from PIL import Image

from orchestrator.browsers import CHROMIUM, FIREFOX
from orchestrator.json_values import quoted_apart
from orchestrator.notes import Note
from orchestrator.reports.html.values import pieces_of
from orchestrator.verify.compare.differing import with_difference
from orchestrator.verify.result import Change, StepSeen
from tests.reports.made_up import made_result, page_of
from tests.support import page, run, write_extension

MARK = (224, 0, 90)
BODY = """<body style="width: 300px"><button id="add">Add</button><button id="many">Many</button><button id="crash">Crash</button>
<button id="meant">Meant</button><input id="secret" type="password"><ul id="list"><li>Milk</ul>
<div style="height: 1500px"></div><p id="total" style="background: #0f0">Total 1</p><div style="height: 900px"></div>"""
POPUP = """add.onclick = () => { list.append(list.firstChild.cloneNode(true)); fetch("https://api.test/add"); localStorage.rows = list.children.length; };
many.onclick = () => chrome.storage.local.set(Object.fromEntries([...Array(15).keys()].map((n) => [n, n])));
crash.onclick = () => { throw new Error("It broke"); };
meant.onclick = () => { throw new Error("On purpose"); };"""
STEPS = """# A comment, so that lines and steps have other numbers.
preview-route https://api.test/* --body ok --header Access-Control-Allow-Origin=*
preview-open popup

preview-click #add
preview-click #add
preview-click #many
preview-click #crash
preview-click #crash
preview-click #meant
expect-error On purpose
expect-text --timeout 0 #total Total 3
preview-type #secret hunter22
expect-storage password hunter22
"""
DIFFERS_FAR_DOWN = """addEventListener("resize", () => chrome.storage.local.set({resized: true}));
document.body.insertAdjacentHTML("beforeend", `<p style="margin: 3000px 0 900px">In ${"userAgentData" in navigator ? "one" : "the other"}</p>`);"""


def report_of(folder, *flags):
    ran = run("verify", "--html", "../report.html", *flags, cwd=folder)
    return ran, html.parse(folder.parent / "report.html").getroot()


def images_in(part):
    sources = (one.get("src").partition(",")[2] for one in part.iter("img"))
    return [Image.open(BytesIO(base64.b64decode(one))).convert("RGB") for one in sources]


def colours_of(image):
    return {colour for _, colour in image.getcolors(1 << 24)}


def changes_in(side):
    return [" ".join(row.text_content().split()) for rows in side.find_class("changes") for row in rows]


@pytest.mark.browser
def test_each_line_of_a_scenario_has_its_number_its_sign_and_all_that_it_changed(tmp_path):
    files = {"popup.html": page("popup.js", BODY), "steps.txt": STEPS}
    _, shown = report_of(write_extension(tmp_path / "x", popup=POPUP, files=files), "--scenario", "steps.txt")
    labels = {int(one.get("data-number")): one for one in shown.find_class("timeline")[0].iter("label")}
    assert {number: one.get("class") for number, one in labels.items()} == {
        **dict.fromkeys([2, 3, 5, 6, 7, 10, 11], "PASS"),
        **dict.fromkeys([8, 9, 12], "FAIL"),
        **dict.fromkeys([13, 14], "unreached"),
    }
    assert "hunter22" not in shown.text_content()
    for at in range(2):
        side = {number: one.getnext().find_class("side")[at] for number, one in labels.items()}
        assert changes_in(side[6])[:2] == ['localstorage.rows "2" "3"', "text Milk"]
        # On a busy machine, a request or a write may end during a later line.
        changes = " ".join(row for one in side.values() for row in changes_in(one))
        assert (changes.count("GET https://api.test/add"), changes.count("storage.local.")) == (2, 15)
        assert any(summary.text.endswith(" more") for one in side.values() for summary in one.iter("summary"))
        assert changes_in(side[9])[0].startswith("error again [popup] popup.js:3")
        assert changes_in(side[10])[0].startswith("expected error [popup] popup.js:4")
        assert {MARK, (0, 255, 0)} <= colours_of(images_in(side[12])[0])


@pytest.mark.browser
def test_a_difference_far_down_a_page_is_pictured_and_has_a_command(tmp_path):
    ran, shown = report_of(write_extension(tmp_path / "x", content=DIFFERS_FAR_DOWN), "--json")
    assert [one["storage"]["local"] for one in ran.engines.values()] == [{}, {}], "the picture must go unnoticed"
    assert [one.text for one in shown.find_class("command")] == ["orchestrator verify"]
    for side in shown.xpath("//section[h2='Host page']")[0].find_class("side"):
        part, whole = images_in(side)
        assert MARK in colours_of(part) and part.height < 1000 and whole.height > 3900


@pytest.mark.browser
def test_a_screenshot_from_no_reference_to_a_picture_of_the_difference(tmp_path):
    files = {"popup.html": page("popup.js", '<p id="out" style="width: 200px">Hello</p>')}
    folder = write_extension(tmp_path / "x", popup="", files=files)
    steps = "--step", "preview-open popup", "--step", "expect-screenshot --timeout 0 shots/out.png #out"
    flags = "--engine", "chromium", *steps
    missing = run("verify", *flags, cwd=folder)
    assert missing.code == 3 and "There is no reference shots/out.reference-chromium-" in missing.out
    updated = run("verify", *flags, "--update-screenshots", cwd=folder)
    assert updated.code == 0 and "Wrote 1 of 1 reference: shots/out.reference-chromium-" in updated.err
    (folder / "popup.js").write_text("out.textContent = 'Hallo';")
    ran, shown = report_of(folder, *flags)
    difference, reference, now = images_in(shown.find_class("moment")[1])
    assert ran.code == 1 and MARK in colours_of(difference) and reference.tobytes() != now.tobytes()
    assert run("download", "--engine", "chromium", cwd=folder).code == 0
    [package] = folder.rglob("*.zip")
    assert sorted(ZipFile(package).namelist()) == ["manifest.json", "popup.html", "popup.js"]


def test_a_scenario_cannot_renew_its_own_reference(tmp_path):
    ran = run("verify", "--step", "expect-screenshot a.png --update-screenshots", cwd=write_extension(tmp_path / "x"))
    assert ran.code == 2 and "could never fail" in ran.err


def test_a_finding_opens_at_its_own_error_and_is_numbered_as_its_steps_are():
    lines = ("preview-dialogs dismiss", "preview-open popup", "preview-click #a", "expect-text --absent NaN")
    first, second = (Note(f"Error {n}", surface="popup", file="p.js", line=n, steps=lines) for n in (1, 2))
    trace = tuple(
        StepSeen(line, changes=(Change("error", "", note.headline, is_error=True),))
        for line, note in zip(lines[1:3], (first, second), strict=True)
    )
    timelines = page_of(made_result([first, second], finding_traces={lines: trace})).find_class("timeline")
    assert [one.xpath("label[input/@checked]/@data-number") for one in timelines] == [["2"], ["3"]]
    assert [one.text for one in timelines[0].xpath("label/code")] == list(lines)


@pytest.mark.parametrize("shared", ["word " * 100, "x" * 3000, "word " * 20_000], ids=len)
@pytest.mark.parametrize("wrapped", [str, lambda text: [text]], ids=["text", "list"])
def test_two_long_values_that_differ_at_the_end_show_their_ends(shared, wrapped):
    left, right = wrapped(f"{shared}left"), wrapped(f"{shared}right")
    result = with_difference(made_result(), "storage.local.a", {CHROMIUM: left, FIREFOX: right}, strict=True)
    [difference], [note] = result.differences, result.runs[0].errors
    marked = [
        "".join(text for text, differs in pieces_of(difference, one) if differs) for one in ("chromium", "firefox")
    ]
    for first, second in (marked, quoted_apart(left, right), note.message.split(", ")):
        assert "left" in first and "right" in second and len(first) < 200
