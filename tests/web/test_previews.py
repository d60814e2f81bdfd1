"""The real page's previews and verdicts, over one preview with both browsers."""

import json

import pytest
from playwright.sync_api import expect

from tests.support import Workspace, eventually, page, write_extension
from tests.web.code_tab import HTML, WINDOW

pytestmark = pytest.mark.browser

RED, BLUE, GREEN = [255, 0, 0], [0, 0, 255], [0, 128, 0]
POPUP = f"""\
const paint = (colour) => {{ document.documentElement.style.background = colour; }};
go.onclick = () => {{ console.log({json.dumps(HTML)}); missing(); }};
paint('red');
"""
BLUE_POPUP = f"{POPUP}paint('blue');\n"
THROWS = f"{POPUP}throw new Error({json.dumps(HTML)});\n"
ROW = 30
COUNTRIES = "".join(f'<option value="c{number}">Country {number}</option>' for number in range(40))
FIELDS = {
    "country": f'<select id="country">{COUNTRIES}</select>',
    "name": '<input id="name">',
    "notes": '<textarea id="notes"></textarea>',
    "tint": '<label><input id="tint" type="color"> Tint</label>',
    "file": '<input id="file" type="file">',
    "pad": '<canvas id="pad"></canvas>',
    "import": '<button id="import">Import</button>',
}
FORM_LEFT = 440
FORM_FILES = {
    "notes.json": "[]",
    "form.html": page(
        "form.js",
        f"""<style>body {{ width: 400px; margin: 0 0 0 {FORM_LEFT}px }}
        body > * {{ display: block; box-sizing: border-box; width: 100%; height: {ROW}px; margin: 0 }}</style>
        {"".join(FIELDS.values())}<p id="imported"></p>""",
    ),
    "form.js": """pad.onclick = ({offsetX}) => { pad.value = Math.round(offsetX / 10); };
    document.querySelector("#import").onclick = () => {
      const input = Object.assign(document.createElement("input"), {type: "file"});
      input.onchange = () => { imported.textContent = input.files[0].name; };
      input.click();
    };""",
}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    files = {
        "popup.html": page("popup.js", '<p style="width: 200px"><button id="go">Go</button></p>'),
        "options.html": '<!doctype html><html style="background: green"><title>Options</title>Options',
        "orchestrator.toml": 'open = "popup"',
        **FORM_FILES,
    }
    folder = write_extension(
        tmp_path_factory.mktemp("code") / "paint", popup=POPUP, files=files, options_page="options.html"
    )
    with Workspace(folder) as running:
        yield running


@pytest.fixture(scope="module")
def link(workspace):
    return workspace("code", "--no-browser").out.strip()


@pytest.fixture(scope="module")
def manifest(workspace):
    return (workspace.folder / "manifest.json").read_text()


@pytest.fixture
def tab_on(request, folder, manifest):
    """A tab on the extension with this script for its popup.

    Each edit costs a verdict in both browsers, so each test asks for what the one before it leaves.
    """

    def opened(popup):
        for name, text in {"manifest.json": manifest, "popup.js": popup}.items():
            if (folder / name).read_text() != text:
                (folder / name).write_text(text)
        return request.getfixturevalue("tab")

    return opened


def test_it_fits_a_narrow_window_and_follows_the_dark_setting(tab_on):
    tab = tab_on(POPUP)
    tab.expect_verdicts("PASS")
    background = "getComputedStyle(document.documentElement).backgroundColor"
    light = tab.page.evaluate(background)
    tab.page.emulate_media(color_scheme="dark")
    assert tab.page.evaluate(background) != light
    tab.page.set_viewport_size({"width": 400, "height": 760})
    for view, part in (("Files", "#tree"), ("Preview", "#line"), ("Editor", "#sheet")):
        tab.find("#views").get_by_role("button", name=view).click()
        expect(tab.find(part)).to_be_in_viewport(ratio=1)
        expect(tab.find("#save")).to_be_in_viewport(ratio=1)
    tab.page.set_viewport_size(WINDOW)


def test_a_large_page_can_be_read_and_takes_choices_colours_files_pasted_and_composed_text(tab_on, workspace):
    def use(name):
        tab.click_picture("firefox", FORM_LEFT + 100, (list(FIELDS).index(name) + 0.5) * ROW)

    def paste(text):
        tab.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        tab.press("Control+v")

    def held():
        values = (
            "[...document.querySelectorAll('[id]')].map(one => one.files?.[0]?.name ?? (one.value || one.innerText))"
        )
        return [engine["result"] for engine in workspace("preview-eval", values, "--json").json["engines"].values()]

    tab = tab_on(POPUP)
    tab.expect_verdicts("PASS")
    workspace("preview-open", "form.html")
    expect(tab.find(".card img[data-surface='form.html']")).to_have_count(2)
    box = tab.picture_box("firefox")
    assert box["scale"] >= 0.75 and 0 <= box["x"] + FORM_LEFT * box["scale"] < 30
    use("country")
    expect(tab.find(".choices button")).to_have_text([f"Country {number}" for number in range(40)])
    tab.page.keyboard.type("y 39\n")
    tab.context.grant_permissions(["clipboard-write"])
    use("name")
    paste("one\ntwo ")
    tab.compose("にほん", chosen="日本")
    use("notes")
    paste("one\ntwo")
    use("pad")
    use("tint")
    tab.find("#dialog input[type=color]").fill("#00ff00")
    tab.button("Set").click()
    for name, file in (("file", "notes.json"), ("import", "popup.js")):
        use(name)
        tab.find("#dialog").get_by_role("button", name=file).click()
    expected = ["c39", "one two 日本", "one\ntwo", "#00ff00", "notes.json", 10, "Import", "popup.js"]
    eventually(lambda: held()[0][-1], 60)
    assert held() == [expected, expected]
    tab.button("Zoom").click()
    assert tab.picture_box("firefox")["x"] > 0
    tab.find("#surface").select_option("popup")
    expect(tab.find(".card img[data-surface=popup]")).to_have_count(2)


def test_an_error_after_the_verdict_ends_the_pass(tab_on):
    tab = tab_on(POPUP)
    tab.expect_verdicts("PASS")
    tab.run("preview-click #go", "Clicked 1 element(s) inside the popup.")
    tab.expect_verdicts("FAIL")
    expect(tab.find("#firefox .findings")).to_contain_text("In the preview, as you have used it")
    tab.run("preview-logs", HTML)
    expect(tab.find('img[src="x"]')).to_have_count(0)
    tab.button("Reset").click()
    tab.expect_verdicts("PASS")


def test_typing_writes_nothing_and_a_save_changes_both_previews(tab_on, folder, workspace):
    tab = tab_on(POPUP)
    eventually(lambda: tab.pictures() == [RED, RED], 90)
    workspace("changes")
    tab.open("popup.js")
    tab.append("paint('blue');\n")
    tab.open("options.html")
    tab.append(" and more")
    expect(tab.find("#save")).to_have_text("Save & rebuild 2")
    assert (folder / "popup.js").read_text() == POPUP

    tab.find("#save").click()
    expect(tab.find("#save")).to_have_text("Saved")
    eventually(lambda: tab.pictures() == [BLUE, BLUE], 90)
    tab.expect_verdicts("PASS")
    assert "options.html, popup.js" in workspace("checkpoints").out.splitlines()[0]
    assert "+paint('blue');" in workspace("changes").out

    tab.find("#surface").select_option("options")
    eventually(lambda: tab.pictures() == [GREEN, GREEN], 90)
    workspace("preview-open", "popup")
    expect(tab.find("#surface")).to_have_value("popup")
    eventually(lambda: tab.pictures() == [BLUE, BLUE], 90)


def test_a_pass_never_stands_for_a_newer_build_and_errors_lead_to_their_line(tab_on, folder):
    tab = tab_on(BLUE_POPUP)
    tab.expect_verdicts("PASS")
    tab.find("#overall").evaluate(
        "chip => new MutationObserver(() => (window.said ??= []).push(chip.textContent)).observe(chip, {childList: true})"
    )
    (folder / "popup.js").write_text(THROWS)
    tab.expect_verdicts("FAIL")
    said = tab.page.evaluate("said")
    assert "PASS" not in said[said.index("Checking") :]
    for engine in ("#chromium", "#firefox"):
        expect(tab.find(f"{engine} .problem.error")).to_contain_text(HTML)
    tab.find("#firefox").get_by_role("button", name="popup.js:4").click()
    expect(tab.find("#cursor")).to_have_text("Line 4, column 7")
    expect(tab.find(".cm-lintRange-error").first).to_be_visible()


def test_geckos_refusal_is_word_for_word_and_a_build_error_is_a_diagnostic(tab_on, manifest, workspace):
    tab = tab_on(THROWS)
    tab.open("popup.js")
    tab.replace(POPUP)
    tab.open("manifest.json")
    too_new = {"browser_specific_settings": {"gecko": {"strict_min_version": "999.0"}}}
    tab.replace(json.dumps(json.loads(manifest) | too_new))
    tab.save()
    tab.expect_verdicts("PASS", "FAIL")
    expect(tab.find("#build")).not_to_contain_text("answered from")
    asked = workspace("preview-firefox", "--page", "options.html", "--json", code=1)
    refusal = asked.json["engines"]["firefox"]["refusal"]
    expect(tab.find("#build")).to_contain_text("answered from options.html", timeout=90_000)
    assert tab.find("#firefox .refusal").text_content() == refusal
    expect(tab.find("#firefox img")).to_have_count(0)

    tab.replace('{\n  "name": oops\n}')
    tab.save()
    tab.expect_verdicts("FAIL")
    expect(tab.find(".card img")).to_have_count(0)
    tab.find("#tab-diagnostics").click()
    tab.find("#diagnostics").get_by_role("button", name="manifest.json:2").first.click()
    expect(tab.find("#cursor")).to_contain_text("Line 2,")


def test_the_verdict_runs_the_suite_and_follows_an_edit_to_a_scenario(tab_on, folder):
    steps = "preview-open popup\npreview-screenshot shot.png\nexpect-text #go {} --timeout 0"
    (folder / "go.txt").write_text(steps.format("Stop"))
    (folder / "orchestrator.toml").write_text('open = "popup"\nscenarios = ["go.txt"]')
    tab = tab_on(POPUP)
    tab.expect_verdicts("FAIL")
    expect(tab.find("#firefox .problem.error")).to_contain_text("go.txt:3", timeout=120_000)
    (folder / "go.txt").write_text(steps.format("Go"))
    tab.expect_verdicts("PASS")
    assert not list(folder.glob("shot*"))
