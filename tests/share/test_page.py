"""What the share page claims, from made-up runs, and how it looks."""

import base64
import re
from contextlib import closing
from dataclasses import replace

import pytest

from orchestrator.browsers import CHROMIUM
from orchestrator.harness.pages import View
from orchestrator.notes import RUNGS, Note
from orchestrator.release.builds import builder_for
from orchestrator.reports.html.about import About, about
from orchestrator.reports.html.checklist import claims
from orchestrator.reports.html.page import Download, report_page
from orchestrator.verify.result import ExtensionResult, Known, Run, ScenarioRun
from tests.in_process import context_for
from tests.support import environment, write_extension
from tests.viewer import viewer

RAN = Run(CHROMIUM, install="applied", finished=RUNGS)
PAGES = {"content": View("Host"), "popup": View("Hello")}
UNMET = Note("The scenario failed at line 2.", "hands", kind="scenario")
SHUT = Note("The options does not open: gone.", "hands", "surface", "options")
INSTALLS, NO_ERROR, POPUP = "The browser installs it", "It runs with no error", "Its popup opens"


def page_of(run, icon=None):
    described = About("", "1.0", icon, (), ())
    return report_page(
        [ExtensionResult(".", (run,))], None, [Download("chromium", "a.zip", 1, "0")], described
    ).decode()


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {NO_ERROR: "yes"}),
        ({"surfaces": {"content": View("Host")}}, {NO_ERROR: "yes"}),
        ({"surfaces": PAGES}, {NO_ERROR: "yes", POPUP: "yes"}),
        ({"surfaces": {"popup": View(blank=True)}}, {NO_ERROR: "yes", POPUP: "yes, but it is blank"}),
        (
            {"surfaces": PAGES, "errors": (UNMET,), "scenarios": (ScenarioRun("a.txt", RAN.with_notes([UNMET])),)},
            {NO_ERROR: "no", POPUP: "yes", "It passes its author's test a.txt": "no"},
        ),
        (
            {"surfaces": PAGES, "errors": (Note("It shows NaN.", "hands", surface="popup", kind="broken-text"),)},
            {NO_ERROR: "no", POPUP: "yes"},
        ),
        ({"surfaces": PAGES, "errors": (SHUT,)}, {NO_ERROR: "no", POPUP: "yes", "Its options page opens": "no"}),
        ({"errors": (Note("Failed to fetch", doubt="Give a route."),)}, {NO_ERROR: "not proved"}),
        ({"finished": RUNGS[:3]}, {NO_ERROR: "not proved"}),
        ({"ignored": 1}, {NO_ERROR: "apart from those that its author accepts"}),
        ({"baseline": Known((Note("boom"),))}, {NO_ERROR: "apart from those that its author accepts"}),
        ({"install": "refused", "finished": RUNGS[:1]}, {INSTALLS: "no", NO_ERROR: "not reached"}),
    ],
)
def test_each_claim_rests_on_its_own_evidence(changes, expected):
    assert {line.subject: line.answer for line in claims(replace(RAN, **changes))} == {INSTALLS: "yes", **expected}


@pytest.mark.parametrize("rung", RUNGS)
@pytest.mark.parametrize("doubt", [None, "Run it again."])
def test_the_caution_beside_a_download_agrees_with_the_claims(rung, doubt):
    words = re.sub(r"<[^>]+>", "", page_of(RAN.with_notes([Note("boom", rung, doubt=doubt)])))
    assert ("It had errors" in words) == (doubt is None)
    assert f"{NO_ERROR} {'not proved' if doubt else 'no'}\n" in words


@pytest.mark.parametrize(
    ("patterns", "sites"),
    [
        (["https://github.com/*", "http://github.com:8080/a"], "github.com"),
        (["https://*.github.com/*"], "github.com and all its subdomains"),
        (
            ["https://api.github.com/*", "*://*.github.com/*", "https://github.com/*", "https://agithub.com/*"],
            "github.com and all its subdomains, agithub.com",
        ),
        (
            [*(f"https://{name}.test/*" for name in "abcdefghi"), "https://*.z.test/*"],
            "z.test and all its subdomains, a.test, b.test, c.test, d.test, e.test, f.test, g.test, and 2 more",
        ),
        (["https://a.test/*", "https://*:8443/*"], "every site"),
        (["<all_urls>"], "every site"),
        (["file://*/*"], None),
    ],
)
def test_the_sites_that_it_can_reach(tmp_path, patterns, sites):
    write_extension(tmp_path, host_permissions=patterns, permissions=[])
    with closing(builder_for(tmp_path, context_for(tmp_path, environment()))) as builder:
        [can] = about([builder.build("chromium", None)]).can
    assert can == f"Read and change your data on {sites}" if sites else "files on your computer" in can


@pytest.fixture(scope="module")
def browser():
    with viewer() as started:
        yield started


@pytest.mark.browser
@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("colour", ["black", "white"])
def test_an_icon_of_one_colour_can_be_seen(browser, scheme, colour):
    icon = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 4"><path d="M1 1h2v2H1z" fill="{colour}"/></svg>'
    page = browser.new_page(color_scheme=scheme)
    page.set_content(page_of(RAN, f"data:image/svg+xml;base64,{base64.b64encode(icon.encode()).decode()}"))
    range_of_brightness = """async (bytes) => {
      const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
      const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
      canvas.drawImage(image, 0, 0);
      const greens = canvas.getImageData(0, 0, image.width, image.height).data.filter((_, at) => at % 4 === 1);
      return Math.max(...greens) - Math.min(...greens);
    }"""
    assert page.evaluate(range_of_brightness, list(page.locator("h1 img").screenshot())) > 64


@pytest.mark.browser
@pytest.mark.parametrize("width", [200, 400, 1280])
def test_a_picture_grows_on_a_phone_and_all_of_it_can_be_reached(browser, width):
    picture = browser.new_page(viewport={"width": width, "height": 300}).screenshot()
    page = browser.new_page(viewport={"width": 390, "height": 800}, has_touch=True)
    page.set_content(page_of(replace(RAN, surfaces={"popup": View(screenshot=picture)})))
    image = page.get_by_alt_text("Popup in Chromium")
    small = image.bounding_box()
    page.get_by_role("button", name="Enlarge").tap()
    large = image.bounding_box()
    assert large["width"] >= max(2 * small["width"], width) and large["x"] >= 0

    page.locator("figure:popover-open").evaluate("figure => figure.scrollTo(figure.scrollWidth, 0)")
    assert image.bounding_box()["x"] + large["width"] <= 390
    page.touchscreen.tap(380, 400)
    page.locator("figure:popover-open").wait_for(state="detached")
