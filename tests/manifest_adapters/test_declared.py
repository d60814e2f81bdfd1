import pytest

from manifest_adapters.references import Reference, references
from manifest_adapters.surfaces import declared_surfaces, declares_background, permissions


def test_references_are_normalised_as_urls_or_as_file_names():
    manifest = {
        "background": {"service_worker": "/bg/../worker.js?v=1"},
        "content_scripts": [{"js": ["./100%25#.js"], "css": ["css\\a.css"]}],
        "action": {"default_popup": "my%20popup.html#top", "default_icon": {"16": "/a.png"}},
        "options_page": "https://example.com/options",
        "icons": {"16": "__MSG_icon__"},
        "web_accessible_resources": [{"resources": ["img/*", "font.woff"]}],
        "default_locale": "en",
    }
    assert references(manifest) == [
        Reference("worker.js", ("background", "service_worker"), "script"),
        Reference("100%25#.js", ("content_scripts", 0, "js", 0), "script"),
        Reference("css/a.css", ("content_scripts", 0, "css", 0), "style"),
        Reference("my popup.html", ("action", "default_popup"), "page"),
        Reference("a.png", ("action", "default_icon", "16"), "image"),
        Reference("font.woff", ("web_accessible_resources", 0, "resources", 1), "data"),
        Reference("_locales/en/messages.json", ("default_locale",), "data"),
    ]


@pytest.mark.parametrize(
    ("written", "escapes"),
    [("../a", True), ("/b/../../a", True), ("%2e%2e/a", True), ("..\\a", True), ("b/../a", False), ("..a", False)],
)
def test_a_path_that_climbs_out_escapes(written, escapes):
    assert [reference.escapes for reference in references({"options_page": written})] == [escapes]


def test_surfaces_come_in_a_fixed_order_with_their_queries():
    manifest = {
        "chrome_url_overrides": {"newtab": "./tab.html"},
        "sidebar_action": {"default_panel": "side.html"},
        "options_page": "old.html",
        "options_ui": {"page": "options.html"},
        "action": {"default_popup": ""},
        "page_action": {"default_popup": "/popup.html?next=/a/../b"},
    }
    assert list(declared_surfaces(manifest).items()) == [
        ("popup", "popup.html?next=/a/../b"),
        ("options", "options.html"),
        ("side-panel", "side.html"),
        ("newtab", "tab.html"),
    ]


@pytest.mark.parametrize(
    ("background", "declared"),
    [({"service_worker": "a"}, True), ({"scripts": ["a"]}, True), ({"page": "a"}, True), ({"scripts": []}, False)],
)
def test_declares_background(background, declared):
    assert declares_background({"background": background}) is declared


def test_permissions_leave_out_hosts():
    manifest = {"permissions": ["storage", "<all_urls>", {}], "optional_permissions": ["tabs", "*://a/*"]}
    assert permissions(manifest) == {"storage", "tabs"}
