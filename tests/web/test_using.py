"""The previews as pages that can be used, recorded and explored, and the verdict on a new installation."""

import pytest
from playwright.sync_api import expect

from orchestrator.notes import Note
from orchestrator.verify.checks.all import SILENT_CHECKS
from orchestrator.verify.result import Explored, NotReached
from orchestrator.web.findings import findings_json
from tests.reports.made_up import cards_of, made_result
from tests.support import Workspace, eventually, page, run, write_extension

pytestmark = pytest.mark.browser

RED, BLUE, GREEN, WHITE = [255, 0, 0], [0, 0, 255], [0, 128, 0], [255, 255, 255]
ROW = 30
BODY = f"""<style>body {{ width: 200px; margin: 0 0 20px }} body > * {{ display: block; box-sizing: border-box; width: 100%; height: {ROW}px; margin: 0 }}</style>
<button id="add"><b>Add</b></button><p id="count">Count 0</p><input id="colour"><input id="secret" type="password">
<select id="size"><option value="s">Small</option><option value="l">Large</option></select>
<div id="list" style="overflow: auto"><p style="height: 500px">Long</p></div><button id="slow">Slow</button><button id="crash">Crash</button>"""
POPUP = """const paint = (colour) => { document.documentElement.style.background = colour; };
let added = 0;
add.onclick = () => { count.textContent = `Count ${++added}`; paint("red"); chrome.storage.local.set({added}); };
colour.oninput = () => paint(colour.value);
size.onchange = () => paint("green");
list.onscroll = () => paint("white");
slow.onclick = () => setTimeout(paint, 1500, "blue");
crash.onclick = () => missing();
function unused() {}
"""
ROWS = ("add", "count", "colour", "secret", "size", "list", "slow", "crash")
# Exploring is to find an error here. The checks' further runs would only take time.
SETTINGS = 'open = "popup"\n[checks]\n' + "".join(f'{check.name} = "off"\n' for check in SILENT_CHECKS)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("using") / "paint"
    files = {"popup.html": page("popup.js", BODY), "orchestrator.toml": SETTINGS}
    with Workspace(write_extension(folder, "", popup=POPUP, files=files)) as running:
        yield running


@pytest.fixture(scope="module")
def link(workspace):
    return workspace("code", "--no-browser").out.strip()


def click(tab, engine, name):
    tab.click_picture(engine, 100, (ROWS.index(name) + 0.5) * ROW)


def shows(tab, *colours):
    eventually(lambda: tab.pictures() == list(colours), 60)


def test_clicks_keys_choices_and_scrolling_reach_both_browsers_or_one(tab):
    tab.expect_verdicts("PASS")
    click(tab, "firefox", "add")
    shows(tab, RED, RED)
    click(tab, "chromium", "colour")
    tab.page.keyboard.type("blue")
    shows(tab, BLUE, BLUE)
    click(tab, "firefox", "size")
    tab.button("Large").click()
    shows(tab, GREEN, GREEN)
    click(tab, "chromium", "list")
    tab.page.mouse.wheel(0, 100)
    shows(tab, WHITE, WHITE)
    tab.find("#both").uncheck()
    click(tab, "firefox", "add")
    shows(tab, WHITE, RED)
    tab.find("#both").check()


def test_a_picture_follows_its_page_and_can_be_enlarged(tab):
    click(tab, "chromium", "slow")
    shows(tab, BLUE, BLUE)
    small = tab.picture_box("firefox")
    tab.button("Enlarge").click()
    left, right = (tab.find(f"#{engine} .screen").bounding_box() for engine in ("chromium", "firefox"))
    assert tab.picture_box("firefox")["height"] > small["height"] and left["x"] + left["width"] < right["x"]
    tab.button("Enlarge").click()


def test_a_click_counts_though_its_picture_or_its_button_is_drawn_anew_during_the_press(tab, workspace):
    def press_until(change, has_arrived):
        tab.page.mouse.down()
        change()
        eventually(has_arrived, 60)
        tab.page.mouse.up()

    tab.point_at("chromium", 100, ROW / 2)
    paint = ("preview-eval", "paint('green')")
    press_until(lambda: workspace(*paint), lambda: tab.pictures() == [BLUE, GREEN])
    shows(tab, RED, RED)

    tab.open("popup.js")
    tab.button("Close manifest.json").hover()
    press_until(lambda: tab.append(" "), lambda: tab.find("#save").is_enabled())
    expect(tab.find(".file-tab .name")).to_have_text(["popup.js"])
    tab.editor.focus()
    tab.press("Control+z")
    expect(tab.find("#save")).to_have_text("Saved")


def test_esc_and_tab_leave_a_picture_and_only_a_second_esc_reaches_the_page(tab):
    sent = []
    tab.page.route(
        "**/api/press", lambda route: sent.append(route.request.post_data_json["keys"]) or route.fulfill(json={})
    )
    click(tab, "firefox", "count")
    for key in ("Escape", "Escape", "Escape", "Tab"):
        tab.press(key)
    expect(tab.find("#firefox .keys")).not_to_be_focused()
    eventually(lambda: tab.page.title() and sent)
    tab.page.unroute("**/api/press")
    assert sent == [["Escape"]]


def test_a_recording_is_a_scenario_that_passes_and_holds_no_password(tab, folder):
    tab.button("Record").click()
    expect(tab.find("#recorded code")).to_have_text(["preview-open popup"])
    shows(tab, WHITE, WHITE)
    click(tab, "chromium", "add")
    click(tab, "chromium", "secret")
    tab.page.keyboard.type("hunter2")
    expect(tab.find("#recorded code").last).to_contain_text("PASSWORD")
    tab.button("Reset").click()
    expect(tab.find("#recorded code").last).to_have_text("preview-open popup")
    shows(tab, WHITE, WHITE)
    click(tab, "chromium", "add")
    shows(tab, RED, RED)

    # A new build reopens the popup, whose count would start again.
    (folder / "popup.js").write_text(POPUP.replace('"red"', '"blue"'))
    expect(tab.find("#recorded .note")).to_have_text("The steps were done again on the new build.")
    shows(tab, BLUE, BLUE)
    click(tab, "chromium", "add")
    tab.button("Expect a text").click()
    click(tab, "firefox", "count")
    expect(tab.find("#recorded code").last).to_contain_text("expect-text")

    tab.button("Recording").click()
    tab.button("Record").click()
    expect(tab.find("#dialog")).to_contain_text("The last recording, of 9 steps, is not saved.")
    tab.press("Escape")
    (folder / "scenario.txt").write_text("preview-errors\n")
    tab.button("Save as a scenario").click()
    tab.press("Enter")
    tab.button("Replace").click()
    expect(tab.find("#where")).to_have_text("scenario.txt")
    assert (folder / "scenario.txt").read_text().splitlines() == [
        "preview-open popup",
        "preview-click #add",
        "preview-click #secret",
        "preview-type #secret PASSWORD",
        "preview-reset",
        "preview-open popup",
        "preview-click #add",
        "preview-click #add",
        "expect-text #count 'Count 2'",
    ]
    assert run("verify", "--scenario", "scenario.txt", cwd=folder).code == 0


def test_a_finding_is_listed_and_replayed_and_functions_that_never_ran_are_marked(tab):
    tab.expect_verdicts("PASS")
    tab.button("Explore").click()
    finding = tab.find("#explored .problem", has_text="missing is not defined")
    expect(finding.locator(".place span")).to_have_text("Chromium and Firefox")
    expect(finding.locator("ol code")).to_have_text(["preview-open popup", "preview-click #crash"])
    tab.expect_verdicts("FAIL")
    finding.get_by_role("button", name="Replay").click()
    expect(tab.find("#surface")).to_have_value("content")
    for mark in (".done", ".failed"):
        finding.get_by_role("button", name="Next step").click()
        expect(finding.locator(mark)).to_have_count(1)
    expect(finding.locator(".failed")).to_contain_text("Firefox: ReferenceError: missing is not defined")
    expect(tab.find("#surface")).to_have_value("popup")
    tab.open("popup.js")
    expect(tab.find(".cm-lintRange-hint").last).to_contain_text("unused")


def test_a_finding_fails_each_new_build_until_its_steps_no_longer_bring_it(tab, folder):
    finding = tab.find("#explored .problem", has_text="missing is not defined")
    tab.append("function missing() {}\n")
    expect(tab.find("#explored .caution")).to_contain_text("without your edit of popup.js")
    (folder / "notes.js").write_text("")
    expect(tab.find("#explored")).to_contain_text("Its errors are replayed on each new one.")
    tab.expect_verdicts("FAIL")
    expect(tab.find("#firefox .findings > ul").first).to_contain_text("missing is not defined")
    expect(tab.find("#firefox h3")).to_have_count(0)
    tab.save()
    expect(finding).to_contain_text("Its steps no longer bring it.")
    tab.expect_verdicts("PASS")


def test_the_verdict_is_that_of_a_new_installation_with_its_differences(tab, folder):
    (folder / "popup.js").write_text("count.textContent = navigator.vendor || 'nobody';")
    expect(tab.find("#firefox .problem.warning:visible")).to_contain_text("surfaces.popup.text differs")
    tab.expect_verdicts("PASS")
    (folder / "background.js").write_text(
        "chrome.runtime.onInstalled.addListener(({reason}) => reason === 'install' && firstRun());"
    )
    expect(tab.find("#chromium .problem.error").first).to_contain_text("firstRun is not defined")
    tab.expect_verdicts("FAIL")


def test_a_main_feature_that_was_not_reached_and_what_a_pass_left_are_shown(tab):
    main = NotReached("its video controls", "Give a page with a video.", is_main=True)
    result = made_result(warnings=([Note("careful")], []), explored=Explored(9, False, (main,), left=28, made=12))
    previews = {"cards": [card.as_json() for card in cards_of(result)], "surfaces": ["popup"], "adapted": True}
    draw = """async ([previews, found]) => {
      const load = (name) => import(new URL(name, document.querySelector("script[type=module]").src));
      (await load("previews.js")).drawPreviews(previews, "done");
      (await load("steps.js")).drawExplored(found);
      const texts = (selector) => document.querySelector(selector).textContent;
      return ["#chromium header", "#chromium .findings > *", "#explored .problem"].map(texts);
    }"""
    header, first_on_card, first_found = tab.page.evaluate(draw, [previews, findings_json(result)])
    assert "PASSincomplete: 28 of 40 things left to try" in header
    assert main.why in first_on_card and main.why in first_found
