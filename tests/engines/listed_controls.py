"""What `Page.controls` tells of each control. test_engines.py collects these, to share its browsers."""

import pytest

from engines import errors
from engines.page import Locator
from engines.page_controls import WHOLE_PAGE
from tests.support import write_extension

LISTENERS = """
const on = (id, listener) => document.getElementById(id).addEventListener("click", listener);
const run = () => {};
for (const id of ["closure1", "closure2"]) on(id, () => run(id));
on("written1", () => run()); on("written2", () => run());
function first() {}
function second() {}
on("bound1", first.bind(null, 1)); on("bound2", first.bind(null, 2)); on("bound3", second.bind(null));
class Handler { handleEvent() {} }
on("object1", new Handler()); on("object2", new Handler()); on("object3", { handleEvent() {} });
document.getElementById("none").addEventListener("animationend", run);
"""
BUTTONS = [
    "closure1",
    "closure2",
    "written1",
    "written2",
    "bound1",
    "bound2",
    "bound3",
    "object1",
    "object2",
    "object3",
    "none",
    "file1",
    "file2",
]
FIELDS = """
<header style="position: sticky; top: 0; height: 90px; background: white; z-index: 1"></header>
<div style="position: fixed; inset: 0; z-index: -1"></div>
<p><input id="top"><p style="position: relative"><input id="hinted"><span style="position: absolute; inset: 0 auto 0 0;
  width: 200px">Your name</span></p>
<p id="host"></p><div style="height: 3000px"></div><input id="low"><select id="pick"><option>a<option>b</select>
<p style="position: relative"><button id="lidded">x</button><span style="position: absolute; inset: 0"></span></p>
<p inert><input id="inert"></p>
<div id="overlay" hidden style="position: fixed; inset: 0; z-index: 2"><input id="above"></div>
<dialog><input id="asked"></dialog>
"""
FILES = {
    "listeners.html": "".join(f"<button id={name}>x</button>" for name in BUTTONS)
    + "".join(f"<script src={name}.js></script>" for name in ("listeners", "file1", "file2")),
    "listeners.js": LISTENERS,
    "file1.js": "file1.onclick = () => {};",
    "file2.js": "file2.onclick = () => {};",
    "fields.html": f"<!doctype html>{FIELDS}<script src=fields.js></script>",
    "fields.js": "host.attachShadow({ mode: 'open' }).innerHTML = '<input id=shadowed>';",
    "closed.html": "<p id=host></p><script src=closed.js></script>",
    "closed.js": "host.attachShadow({ mode: 'closed' }).innerHTML = '<button>Inside</button>';",
    "long.html": "<!doctype html><body><script src=long.js></script>",
    "long.js": """document.body.innerHTML = `<ul>${"<li><button>a</button><button>b</button>".repeat(2500)}</ul><input>`;
        for (const button of document.querySelectorAll("button")) button.onclick = () => button.remove();""",
}


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    return write_extension(tmp_path_factory.mktemp("controls") / "pages", files=FILES)


class TestListedControls:
    @pytest.fixture
    def shown(self, running, pages):
        if running.installed != pages:
            running.reset()
            running.start(pages)
        return running

    def test_listeners_are_equal_when_they_are_the_same_functions_of_the_source(self, shown):
        def listeners():
            return {one.selector: one.listeners for one in shown.wait(shown.open("listeners.html").controls())}

        found = listeners()
        groups = {}
        for name in BUTTONS:
            groups.setdefault(found[f"#{name}"], []).append(name)
        assert groups.pop("") == ["none"]
        assert [names for names in groups.values() if len(names) > 1] == [
            ["closure1", "closure2"],
            ["bound1", "bound2"],
            ["object1", "object2"],
        ]
        folder = shown.installed
        shown.reset()
        shown.start(folder)
        assert listeners() == found

    def test_a_control_is_covered_only_if_no_scrolling_frees_it_and_then_takes_no_text(self, shown):
        page = shown.open("fields.html")

        def covered_after(change):
            shown.value(page, f"void ({change})")
            return {one.selector.lstrip("#") for one in shown.wait(page.controls()) if one.covered}

        always = {"lidded", "inert"}
        behind = always | {"top", "hinted", "shadowed", "low", "pick"}
        assert covered_after("0") == always
        assert covered_after("scrollTo(0, 80)") == always
        assert covered_after("scrollTo(0, 9000)") == always
        for field in ("#top", "#hinted", "#low"):
            shown.type(page, field, "a")
            assert shown.text(page, field) == "a"
        for change, cover, free in [
            ("scrollTo(0, 0), overlay.hidden = false", "<div#overlay>", "#above"),
            ("overlay.hidden = true, document.querySelector('dialog').showModal()", "<dialog>", "#asked"),
        ]:
            assert covered_after(change) == behind
            for field in ("#top", "#shadowed", "#low", "#pick"):
                with pytest.raises(errors.NotInteractable, match=f"covered by {cover}"):
                    shown.type(page, field, "b")
            shown.type(page, free, "b")
            assert shown.text(page, free) == "b"

    def test_a_long_page_tells_how_many_controls_were_left_out(self, shown):
        page = shown.open("long.html")
        whole, *controls = shown.wait(page.controls())
        assert (whole.selector, whole.unlisted, len(controls)) == (WHOLE_PAGE, 4501, 500)
        assert controls[-1].selector == "input"
        assert len({one.listeners for one in controls[:-1]}) == 1
        assert [shown.wait(page.shown_texts(one.selector)) for one in controls[300:302]] == [["a"], ["b"]]
        assert shown.wait(page.text(Locator(controls[0].selector))) == "a"
        assert not shown.journal.problems

    def test_a_closed_shadow_root_is_listed_and_the_listing_is_no_call_of_the_extensions(self, shown):
        page = shown.open("closed.html")
        assert [(one.selector, one.label) for one in shown.wait(page.controls())[1:]] == [("", "Inside")]
        shown.settle()
        assert not shown.journal.call_counts
