"""What the report tells of a run: its steps, what to do next, its differences, and what was lost."""

import pytest

from tests.support import page, run, write_extension
from tests.viewer import firefox_viewer, viewer

pytestmark = pytest.mark.browser

FORM = '<input id="name"><button id="save">Save</button><p id="out">Nobody</p>'
SAVES = "save.onclick = () => { out.textContent = `Hello ${document.querySelector('#name').value}`; chrome.storage.local.set({saved: true}); };\nfunction unused() {}"
STEPS = "preview-open popup\npreview-type #name Ada\npreview-click #save\nexpect-text --timeout 0 #out '{}'\n"
DIFFERS = """const isChromium = "userAgentData" in navigator, filler = "word ".repeat(200);
const many = Object.fromEntries([...Array(30).keys()].map((n) => ["many" + "x".repeat(n), isChromium]));
chrome.storage.local.set({...many, ...(isChromium && {empty: null}), long: `${filler}${isChromium ? "left" : "right"} ${filler}`, lines: isChromium ? "a\\nb" : "c\\nb"});"""
ONLY_IN_FIREFOX = {
    "agent": ("navigator.userAgentData.brands.length;", "navigator.userAgent,"),
    "system": ("chrome.system.cpu.getInfo();", "hardwareConcurrency"),
    "date": ("new Date('June 2024').toISOString();", "2024-03-01"),
}


@pytest.fixture(scope="module")
def browser():
    with viewer() as started:
        yield started


def report_of(browser, folder, *flags):
    ran = run("verify", "--html", "../report.html", *flags, cwd=folder)
    shown = browser.new_page(offline=True)
    shown.goto((folder.parent / "report.html").as_uri())
    return ran, shown


def form(folder, expected):
    files = {"popup.html": page("popup.js", FORM), "steps.txt": STEPS.format(expected)}
    return write_extension(folder / "form", popup=SAVES, files=files, name="שלום, עולם!")


def test_a_failed_scenario_opens_at_its_moment_and_each_step_has_its_pictures_and_changes(browser, tmp_path):
    _, shown = report_of(browser, form(tmp_path, "Hello Grace"), "--scenario", "steps.txt")
    moment = shown.locator(".moment:visible")
    assert shown.locator(".timeline label:has(:checked)").inner_text().startswith("expect-text")
    assert ['shows "Hello Ada"' in said for said in moment.locator(".said").all_inner_texts()] == [True, True]
    shown.locator(".timeline label", has_text="preview-click").click()
    assert moment.locator("ins").all_inner_texts() == ["true", "Hello Ada"] * 2
    assert shown.locator(".files td").all_inner_texts()[1].split() == ["1", "of", "2"]
    shown.get_by_text("Not run: unused").click()
    assert shown.locator(".not-run .at").inner_text() == "2function unused() {}"
    assert shown.locator("h1 [dir]").evaluate("name => getComputedStyle(name).direction") == "rtl"

    moment.get_by_role("button", name="Enlarge: Firefox after line 3").click()
    assert shown.locator("figcaption:visible").inner_text().startswith("Firefox after line 3")
    shown.keyboard.press("Escape")
    assert shown.locator("figcaption:visible").count() == 0


def test_a_passing_scenario_leaves_its_steps_which_firefox_shows_too(tmp_path):
    assert (
        run("verify", "--html", "../report.html", "--scenario", "steps.txt", cwd=form(tmp_path, "Hello Ada")).code == 0
    )
    with firefox_viewer() as firefox:
        firefox.get((tmp_path / "report.html").as_uri())
        firefox.find_elements("css selector", ".timeline label")[1].click()
        images = [one for one in firefox.find_elements("css selector", ".moment img") if one.is_displayed()]
        assert [one.get_attribute("alt") for one in images] == ["Chromium after line 2", "Firefox after line 2"]
        assert all(one.get_property("naturalWidth") for one in images) and images[0].rect["x"] < images[1].rect["x"]


def test_each_error_has_its_source_its_advice_and_a_command_that_brings_it_again(browser, tmp_path):
    for name, (code, _) in ONLY_IN_FIREFOX.items():
        write_extension(tmp_path / "all" / name, f"// First\n{code}", permissions=["system.cpu"])
    write_extension(tmp_path / "all/eval", popup="// First\nFunction('return this')();")
    write_extension(tmp_path / "all/new", browser_specific_settings={"gecko": {"strict_min_version": "999.0"}})
    wanted = {**ONLY_IN_FIREFOX, "eval": ("Function('return", "globalThis"), "new": ("999.0", "strict_min_version")}
    ran, shown = report_of(browser, tmp_path / "all", *wanted, "--engine", "firefox")
    for name, (code, advice) in wanted.items():
        entry = shown.locator(".entry", has=shown.locator("summary code").get_by_text(name, exact=True))
        assert code in entry.locator(".at").first.text_content() and code in ran.out
        assert advice in " ".join(entry.locator(".advice").all_text_contents()) and advice in ran.out
        assert entry.locator(".command").text_content() == f"orchestrator verify {name} --engine firefox"
    assert "firefox  again    orchestrator verify date --engine firefox" in ran.out


def test_differences_can_be_read_and_fail_a_strict_run_with_an_error(browser, tmp_path):
    ran, shown = report_of(browser, write_extension(tmp_path / "differs", DIFFERS), "--strict")

    def values(key):
        return shown.locator(f"h3:has(code:text-is('storage.local.{key}')) + .sides .value")

    assert values("empty").all_inner_texts() == ["null", "Not set"]
    assert values("lines").all_inner_texts() == ["a", "c"]
    assert values("long").locator("mark").all_inner_texts() == ["left", "right"]
    assert len(values("long").first.inner_text()) < 400 and "word left" in ran.out
    assert (shown.locator("h3:visible").count(), shown.locator("h3").count()) == (4, 33)
    assert shown.locator(".remark.error:visible").count() > 0


def test_a_pass_that_lost_a_feature_says_so_and_no_heading_is_a_dot(browser, tmp_path):
    _, shown = report_of(browser, write_extension(tmp_path / "a/split", incognito="split"), "--engine", "firefox")
    assert shown.locator("h1 .badge").inner_text() == "PASS, reduced"
    _, shown = report_of(browser, write_extension(tmp_path / "b/broken", files={"manifest.json": "{"}))
    assert shown.locator("h1").inner_text().split() == ["FAIL", "Unnamed", "extension"]


def test_what_exploring_finds_is_shown_step_by_step_in_both_browsers(browser, tmp_path):
    files = {"popup.html": page("popup.js", "<button id=go>Go</button>")}
    folder = write_extension(
        tmp_path / "found", popup="go.onclick = () => navigator.userAgentData.brands;", files=files
    )
    ran, shown = report_of(browser, folder, "--explore")
    assert shown.locator(".timeline label").all_inner_texts() == ["preview-open popup", "preview-click #go"]
    assert (shown.locator(".moment:visible img").count(), shown.locator(".moment:visible .error").count()) == (2, 1)
    assert "--engine firefox --step 'preview-open popup' --step 'preview-click #go'" in ran.out
