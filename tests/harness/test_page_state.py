"""Closed shadow roots, points, cookies, a host page's storage, the viewport and screenshots, in both engines."""

import json

import pytest
from PIL import Image

from orchestrator.browsers import BROWSERS
from orchestrator.errors import Exit, Refusal
from orchestrator.reports.outcomes import outcome_reply
from orchestrator.workspace.references import reference_for
from tests.harness.installed import installed
from tests.harness.user import User
from tests.support import page, write_extension

pytestmark = pytest.mark.browser

CONTENT = """const note = (values) => chrome.storage.local.set(values);
note({widthAtLoad: innerWidth});
const closedIn = (parent, markup) => Object.assign(parent.appendChild(document.createElement("div")).attachShadow({mode: "closed"}), {innerHTML: markup});
document.documentElement.append(Object.assign(document.createElement("p"), {textContent: "Beside the body"}));
const outer = closedIn(document.documentElement, `<p>Outer words <slot></slot></p><input id="word"><i class="row">a</i><i class="row">b</i>
  <div id="pad" style="position: fixed; left: 10px; top: 20px; width: 200px; height: 100px; background: #00f"></div>
  <iframe style="position: fixed; left: 10px; top: 130px; border: 5px solid" src="${chrome.runtime.getURL("framed.html")}"></iframe>`);
outer.host.append("slotted");
const inner = closedIn(outer, '<button class="deep">Deep</button>');
inner.firstChild.onclick = ({isTrusted}) => note({deep: [isTrusted, outer.querySelector("#word").value]});
outer.querySelector("#pad").onclick = ({offsetX, offsetY, isTrusted}) => note({pad: [offsetX, offsetY, isTrusted]});
localStorage.seen = '{"times": 1}';
"""
FRAMED_BODY = (
    '<body style="margin: 0"><div id="green" style="margin: 30px; width: 40px; height: 20px; background: #0f0"></div>'
)
FRAMED = "onclick = ({clientX, clientY}) => chrome.storage.local.set({framed: [clientX, clientY]});"
POPUP_BODY = """<body style="width: 220px"><input id="field"><p id="clock">0</p><p id="out">ready</p>
<div id="turning" style="width: 30px; height: 9px; background: red"></div>
<div style="height: 900px"></div><div id="low" style="width: 50px; height: 10px; background: #f00"></div>"""
POPUP = """const turn = turning.animate({rotate: ["0deg", "360deg"]}, {duration: 700, iterations: Infinity});
let changes = 0;
new MutationObserver(() => changes++).observe(field, {attributes: true});"""


@pytest.fixture(scope="module", params=BROWSERS, ids=lambda browser: browser.id)
def user(request, tmp_path_factory):
    files = {
        "framed.html": page("framed.js", FRAMED_BODY),
        "framed.js": FRAMED,
        "popup.html": page("popup.js", POPUP_BODY),
    }
    shared = [{"resources": ["framed.html"], "matches": ["<all_urls>"]}]
    folder = write_extension(
        tmp_path_factory.mktemp("state"), None, CONTENT, POPUP, files, web_accessible_resources=shared
    )
    with installed(request.param, folder) as (wait, harness):
        yield User(wait, harness)


def play(user, *lines):
    return [user.do(line) for line in lines][-1]


def refusal(user, line):
    with pytest.raises(Refusal) as raised:
        user.do(line)
    return raised.value


def reference(user, name):
    return Image.open(user.harness.workspace / reference_for(name, user.harness.browser.id))


def test_text_and_selectors_reach_beside_the_body_and_into_closed_shadow_roots(user):
    text = play(user, "preview-navigate", "preview-text").text
    assert text.endswith("Beside the body\nOuter words slotted\nab\nDeep")
    play(user, "preview-navigate", "expect-count .row 2", "expect-text 'Beside the body'", "expect-text .deep Deep")
    assert "shows" in refusal(user, "expect-text --absent Deep --timeout 0").message
    play(user, "preview-navigate", "preview-type #word tea", "expect-value #word tea", "preview-click .deep")
    user.do('expect-storage deep [true, "tea"]')


def test_a_click_lands_at_its_point_even_in_another_origins_frame(user):
    play(user, "preview-navigate", "preview-click #pad --at 5,7", "expect-storage pad [5, 7, true]")
    play(user, "preview-click #pad --at 100%,0%", "expect-storage pad [199, 0, true]")
    play(user, "preview-click --at 40,60", "expect-storage pad [30, 40, true]")
    play(user, "expect-style #green width 40px", "preview-click --at 25,155", "expect-storage framed [10, 20]")
    assert "outside <div#pad>, which is 200x100" in refusal(user, "preview-click #pad --at 200,0").message
    assert "outside the viewport" in refusal(user, "preview-click --at 9000,0").message


def test_cookies_are_set_sent_read_and_removed(user):
    play(user, "preview-cookie theme dark", "preview-cookie sid 's 1' --http-only --persistent")
    play(user, "preview-cookie wide 1 --url other.test --subdomains", "preview-navigate")
    assert user.do("preview-eval document.cookie").value == "theme=dark"
    user.do("expect-request example.com/* --header 'Cookie=*sid=s 1*'")
    assert user.do("preview-cookies").sentence.split("\n") == [
        "wide=1  (.other.test/, secure)",
        "sid=s 1  (example.com/, secure, http-only, persistent)",
        "theme=dark  (example.com/, secure)",
    ]
    play(user, "preview-eval \"document.cookie = 'own=1'\"", "expect-cookie own 1", "expect-cookie sid s*")
    play(user, "expect-cookie wide --url a.other.test", "expect-cookie wide --url another.test --absent")
    assert 'that of example.com holds "dark"' in refusal(user, "expect-cookie theme light --timeout 0").message
    assert "found only wide, own, sid, theme" in refusal(user, "expect-cookie them --timeout 0").message
    assert refusal(user, "preview-cookie __Host-a 1 --subdomains").code == "not-allowed"
    play(user, "preview-cookie theme --remove", "expect-cookie theme --absent", "expect-cookie sid")
    assert play(user, "preview-reset", "preview-cookies").facts == {"cookies": []}


def test_what_a_content_script_keeps_in_the_pages_storage_can_be_found(user):
    assert (
        "The host page has data in localstorage"
        in outcome_reply(play(user, "preview-navigate", "preview-storage")).text
    )
    assert user.do("preview-storage --host").areas == {"localstorage": {"seen": '{"times": 1}'}, "indexeddb": {}}
    play(user, "expect-storage --host localstorage seen.times 1", 'expect-storage --host seen {"times": 1}')
    assert "not set" in refusal(user, "expect-storage localstorage seen.times 1 --timeout 0").message


def test_a_screenshot_is_still_and_fails_on_a_change_or_with_no_reference(user):
    line = "expect-screenshot shots/popup.png --mask #clock"
    play(user, "preview-open popup", "preview-click #field")
    missing = refusal(user, line)
    assert (missing.code, missing.exit_code) == ("no-reference", Exit.UNJUDGED)
    assert [user.update(line).facts["written"] for _ in range(2)] == [True, False]
    user.do("preview-eval clock.textContent = 12345")
    for _ in range(6):
        user.do(f"{line} --timeout 0")
    assert user.do("preview-eval [turn.playbackRate, document.getAnimations().length, changes]").value == [1, 1, 0]
    user.do("preview-eval out.textContent = 'reads'")
    differs = refusal(user, f"{line} --timeout 0")
    assert "but it differs in" in differs.message
    kept = user.harness.workspace / differs.message.partition("See ")[2].partition(". If")[0]
    assert kept.read_bytes() == differs.pictures["Difference"]
    user.do(f"{line} --tolerance 500")


def test_a_screenshot_of_an_element_shows_just_that_element_wherever_it_is(user):
    user.do("preview-open popup")
    user.update("expect-screenshot whole.png --full-page")
    whole = reference(user, "whole.png")
    assert whole.height > 1000 and whole.getpixel((30, whole.height - 13)) == (255, 0, 0)
    user.update("expect-screenshot low.png #low")
    play(user, "preview-navigate article", "preview-scroll --by 50")
    user.update("expect-screenshot pad.png #pad")
    user.update("expect-screenshot green.png #green")
    for name, size, colour in (
        ("low", (50, 10), (255, 0, 0)),
        ("pad", (200, 100), (0, 0, 255)),
        ("green", (40, 20), (0, 255, 0)),
    ):
        image = reference(user, f"{name}.png")
        assert (image.size, image.getcolors()) == (size, [(size[0] * size[1], colour)]), name
    assert "it is 40x20, not 200x100" in refusal(user, "expect-screenshot pad.png #green --timeout 0").message


def test_the_viewport_holds_for_every_tab_and_not_for_a_popup(user):
    def size():
        return user.do(f"preview-eval {json.dumps('[innerWidth, innerHeight]')}").value

    play(user, "preview-navigate --viewport 360x500", "expect-storage widthAtLoad 360")
    assert size() == [360, 500]
    user.do("preview-open framed.html")
    assert size() == [360, 500]
    user.do("preview-open popup")
    assert size()[0] != 360
    play(user, "preview-tab new --window", "preview-restart")
    assert size() == [360, 500]
    play(
        user,
        "preview-navigate --viewport 1920x1080",
        "preview-eval onclick = (event) => window.at = [event.x, event.y]",
    )
    assert size() == [1920, 1080] and play(user, "preview-click --at 1890,1060", "preview-eval at").value == [
        1890,
        1060,
    ]
    user.update("expect-screenshot wide.png")
    assert reference(user, "wide.png").size == (1920, 1080)
