import json

import pytest

from tests.in_process import run_in_process
from tests.sites.hars import entry, write
from tests.support import ENGINES, page, run, write_extension

URL = "https://shop.test/item/7"
CONTENT = """const $ = (selector) => document.querySelector(selector);
const price = $(".price");
if (price) price.after(Object.assign(document.createElement("i"), { className: "mine", textContent: "cheap" }));
if ($(".mine")) chrome.storage.local.set({ price: price.textContent, title: document.title });
else chrome.storage.local.set({ title: document.title });
document.querySelectorAll("li.row, .absent");
document.evaluate("//*[@data-sku]", document);
new MutationObserver(() => $(".stock")).observe(document.body, { childList: true });
//# sourceMappingURL=content.js.map
"""
# Each line is ten lines further down in the source.
MAP = {"version": 3, "sources": ["src/content.ts"], "names": [], "mappings": "AAUA" + ";AACA" * 7}
INJECTING = """const read = () => document.getElementById("seller")?.textContent;
chrome.tabs.query({ active: true }).then(([{ id }]) => chrome.scripting.executeScript({ target: { tabId: id }, func: read }));
"""
JANUARY = """<title>Kettle</title><main><h1>Kettle</h1><b class="price">24.00</b><ul><li class="row">a</ul>
<aside class="promo"><a class="label">Buy more</a></aside><p id="seller" data-sku="7">Ann's shop</p></main>
<button id="more">More</button><script>document.querySelector("h1");
document.body.append(Object.assign(document.createElement("p"), { className: "stock" }));</script>"""
JUNE = """<title>Blue kettle</title><main><h2>Blue kettle</h2><b>Sale</b><b class="amount">31.50</b><ul><li class="row">b</ul>
<aside class="sponsored"><a class="caption">Buy more</a></aside><p id="vendor">Ann's shop</p></main>
<button id="less">Less</button><script>document.querySelector("h1");
setTimeout(() => document.body.append(Object.assign(document.createElement("p"), { className: "stock" })), 200);</script>"""


@pytest.mark.browser
def test_site_compare_names_what_each_kind_of_script_and_rule_has_lost(tmp_path):
    scripts = [
        {"matches": ["https://shop.test/*"], "js": ["content.js"], "css": ["content.css"]},
        {"matches": ["https://shop.test/*"], "js": ["main.js"], "world": "MAIN"},
    ]
    files = {
        "content.js": CONTENT,
        "content.js.map": json.dumps(MAP),
        "content.css": ".mine { color: green }\n.never,\n.promo:hover { opacity: 0.5 }\nli.row { color: navy }",
        "main.js": '\ndocument.getElementsByClassName("label");',
    }
    access = {"permissions": ["storage", "scripting"], "host_permissions": ["https://shop.test/*"]}
    write_extension(tmp_path / "ext", popup=INJECTING, files=files, content_scripts=scripts, **access)
    for name, body in (("january", JANUARY), ("june", JUNE)):
        write(tmp_path / f"{name}.har", entry(URL, f"<!doctype html>{body}"))

    flags = "--budget", 300, "--html", "report.html", "--json"
    ran = run("site", "compare", "january.har", "june.har", "ext", *flags, cwd=tmp_path)
    changes = ran.json["changes"]
    assert {(one["old"], one["file"], one["line"], (one.get("nearest") or {}).get("selector")) for one in changes} == {
        (".price", "src/content.ts", 12, "b.amount"),
        ("//*[@data-sku]", "src/content.ts", 17, "#vendor"),
        (".promo:hover", "content.css", 3, "aside.sponsored"),
        (".label", "main.js", 2, "a.caption"),
        ("#seller", "popup.js", 1, "#vendor"),
        ("adds a <i>", "src/content.ts", 13, None),
        ('"24.00"', None, None, None),
    }
    assert (ran.code, {tuple(one["engines"]) for one in changes}) == (1, {tuple(ENGINES)})
    assert next(one["steps"] for one in changes if one["old"] == "#seller") == [
        f"preview-navigate {URL}",
        "preview-open popup",
    ]
    assert (tmp_path / "report.html").read_text().count("<img") == 8


@pytest.mark.browser
def test_a_recording_that_it_finds_nothing_in_proves_nothing(tmp_path):
    write_extension(tmp_path / "ext", content='document.querySelector(".price");', matches=["https://shop.test/*"])
    write(tmp_path / "login.har", entry(URL, "<h1>Log in</h1>"))
    ran = run("site", "compare", "login.har", "login.har", "ext", "--engine", "chromium", "--settle", 1, cwd=tmp_path)
    assert (ran.code, "nothing-to-compare" in ran.out) == (3, True)


def test_recordings_of_other_pages_are_refused(tmp_path):
    write_extension(tmp_path / "ext", content="")
    write(tmp_path / "a.har", entry(URL, "<h1>A</h1>"))
    write(tmp_path / "b.har", entry("https://shop.test/other", "<h1>B</h1>"))
    ran = run_in_process("site", "compare", "a.har", "b.har", "ext", cwd=tmp_path)
    assert (ran.code, f"b.har has none of the pages of a.har, such as {URL}" in ran.err) == (2, True)


@pytest.mark.browser
def test_compare_follows_a_control_that_has_moved_and_sees_a_change_of_colour(tmp_path):
    def version(name, button, script, colour, **manifest):
        popup = page(
            "popup.js", f'<body style="width: 200px; background: {colour}"><button id="{button}">Save</button>'
        )
        saving = (
            f"const save = (values) => chrome.storage.local.set({{ ...values, at: Date.now() }});\n{button}.onclick = "
        )
        write_extension(tmp_path / name, popup=saving + script, files={"popup.html": popup}, **manifest)

    version("old", "keep", "() => save({ kept: true, limit: 5 });", "white")
    later = "() => setTimeout(() => save({ kept: true, limit: 10 }), 300);"
    version("new", "store", later, "pink", permissions=["storage", "alarms"])
    ran = run("compare", "old", "new", "--budget", 300, "--json", cwd=tmp_path)
    assert [
        (one["kind"], one["where"], one["old"], one["new"], len(one["steps"]), one["engines"])
        for one in ran.json["changes"]
    ] == [
        ("permission", "required", None, "alarms", 0, list(ENGINES)),
        ("storage", "local.limit", "5", "10", 2, list(ENGINES)),
        ("picture", "popup", None, None, 1, list(ENGINES)),
    ]
