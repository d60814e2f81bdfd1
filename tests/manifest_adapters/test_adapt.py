import json
import re
from pathlib import Path

import pytest

from manifest_adapters.adapt import RULE_NAMES, adapt
from manifest_adapters.content_scripts import content_scripts
from manifest_adapters.firefox.csp import CHROME_DEFAULT
from manifest_adapters.records import ManifestError
from tests.support import AHEAD_OF_A_WORKER

BASE = {"manifest_version": 3, "name": "n", "version": "1.0"}
# With these, no rule has anything to do.
SETTLED = BASE | {
    "browser_specific_settings": {"gecko": {"id": "n@example.com"}},
    "content_security_policy": {"extension_pages": "script-src 'self'"},
}


def for_firefox(manifest, files=None):
    return adapt({"manifest.json": json.dumps(manifest).encode(), **(files or {})}, "firefox")


def gecko_id(manifest, files=None):
    return for_firefox(manifest, files).manifest["browser_specific_settings"]["gecko"]["id"]


def script(**keys):
    return {"content_scripts": [{"matches": ["<all_urls>"], **keys}]}


def policy(text):
    return {"content_security_policy": {"extension_pages": text}}


def shortcut(keys):
    return {"commands": {"go": {"suggested_key": keys}}}


def resources(**keys):
    return {"web_accessible_resources": [{"resources": ["a"], **keys}]}


def search(**keys):
    return {"chrome_settings_overrides": {"search_provider": {"name": "s", "search_url": "https://a.test/", **keys}}}


@pytest.mark.parametrize(
    ("written", "adapted", "rule", "effect"),
    [
        ({"firefox:short_name": "f", "chromium:key": "c"}, {"short_name": "f"}, "browser-prefixes", "same"),
        (
            {"side_panel": {"default_path": "p.html"}},
            {"sidebar_action": {"default_panel": "p.html", "open_at_install": False}},
            "side-panel",
            "same",
        ),
        ({"side_panel": {}, "sidebar_action": {}}, {"sidebar_action": {}}, "side-panel", "same"),
        ({"incognito": "split"}, {"incognito": "not_allowed"}, "incognito", "reduced"),
        ({"author": {"email": "a@example.com"}}, {"author": "a@example.com"}, "credits", "same"),
        ({"developer": "Ada"}, {"developer": {"name": "Ada"}}, "credits", "same"),
        ({"action": {"default_state": "enabled"}}, {"action": {}}, "action-state", "same"),
        ({"omnibox": {"keyword": "go to"}}, {"omnibox": {"keyword": "go-to"}}, "omnibox-keyword", "reduced"),
        (search(favicon_url="https://a.test/i"), search(), "search-provider", "reduced"),
        (search(search_url="http://a.test/"), {"chrome_settings_overrides": {}}, "search-provider", "reduced"),
        (
            resources(extension_ids=["a" * 32, "*"]),
            resources(extension_ids=["*"]),
            "web-accessible-resources",
            "reduced",
        ),
        (resources(matches=[], use_dynamic_url=True), resources(matches=[]), "chrome-keys", "same"),
        (shortcut("Ctrl+Y"), shortcut({"default": "Ctrl+Y"}), "commands", "same"),
        (shortcut({"mac": "Option+Y"}), shortcut({"mac": "Alt+Y"}), "commands", "same"),
        (shortcut({"default": "Ctrl+Tab", "mac": "Alt+Y"}), shortcut({"mac": "Alt+Y"}), "commands", "reduced"),
        ({"commands": {"go": {"global": True}}}, {"commands": {"go": {}}}, "commands", "reduced"),
        ({"permissions": ["debugger", "tabs", "typo"]}, {"permissions": ["tabs", "typo"]}, "permissions", "reduced"),
        (
            {"optional_permissions": ["alarms", "tabs"]},
            {"optional_permissions": ["tabs"], "permissions": ["alarms"]},
            "permissions",
            "reduced",
        ),
        (
            {"permissions": ["userScripts"]},
            {"permissions": [], "optional_permissions": ["userScripts"]},
            "permissions",
            "reduced",
        ),
        ({"host_permissions": ["chrome://favicon/*"]}, {"host_permissions": []}, "match-patterns", "reduced"),
        ({"host_permissions": ["*://a:81/*"]}, {"host_permissions": ["*://a/*"]}, "match-patterns", "reduced"),
        (script(matches=["file://*"]), script(matches=["file:///*"]), "match-patterns", "same"),
        (script(matches=["*://*.Ü.test:*/A"]), script(matches=["*://*.xn--tda.test/A"]), "match-patterns", "same"),
        (
            script(matches=["http://localhost:3000/*"]),
            script(matches=["http://localhost/*"], include_globs=["http://localhost:3000/*"]),
            "content-script-ports",
            "same",
        ),
        ({"chrome_url_overrides": {"history": "h.html"}}, {"chrome_url_overrides": {}}, "chrome-keys", "reduced"),
        ({"externally_connectable": {"matches": ["*://a/*"]}}, {}, "chrome-keys", "reduced"),
        ({"update_url": "https://clients2.google.com/service/update2/crx"}, {}, "chrome-keys", "same"),
        ({"update_url": "https://a.test/updates.xml"}, {}, "chrome-keys", "reduced"),
        ({"declarative_net_request": {"rule_resources": []}}, {}, "empty-values", "same"),
        (policy("default-src 'self'"), policy("script-src 'self'; default-src 'self'"), "csp-script-src", "same"),
        (script(exclude_matches=[]), script(), "empty-values", "same"),
        ({"action": {"default_popup": ""}}, {"action": {}}, "empty-values", "same"),
    ],
)
def test_each_change_is_made_and_listed(written, adapted, rule, effect):
    result = for_firefox(SETTLED | written)
    assert json.loads(result.files["manifest.json"]) == result.manifest == SETTLED | adapted
    assert [(each.rule, each.effect) for each in result.adaptations] == [(rule, effect)]


def test_a_worker_becomes_an_event_page_with_a_workers_globals():
    result = for_firefox(SETTLED | {"background": {"service_worker": "w.js", "type": "module"}})
    assert result.manifest == SETTLED | {"background": {"scripts": [*AHEAD_OF_A_WORKER, "w.js"], "type": "module"}}
    assert [(each.rule, each.effect) for each in result.adaptations] == [
        ("background-scripts", "same"),
        ("worker-globals", "same"),
    ]


@pytest.mark.parametrize(
    "keys",
    [
        {"background": {"service_worker": "w.js", "scripts": ["own.js"]}},
        {"background": {"service_worker": "w.js", "page": "own.html"}},
        {"manifest_version": 2, "background": {"scripts": ["a.js"], "persistent": False}},
        {"sandbox": {"pages": ["s.html"]}, "minimum_chrome_version": "120", "permissions": ["tabGroups", "menus"]},
        shortcut({"default": "Ctrl+Alt+Y", "mac": "MediaStop", "linux": "F5", "chromeos": "Search+Y"}),
        script(matches=["example.com", "resource://a/*", "file:///*", "http://[::1]/*"]),
    ],
)
def test_what_firefox_can_use_or_should_judge_is_left_alone(keys):
    result = for_firefox(SETTLED | keys)
    assert (result.manifest, result.files, result.adaptations) == (SETTLED | keys, {}, ())


def test_chromium_gets_its_prefixes():
    firefox_first = b'{/* c */ "background": {"scripts": ["a.js"]}}'
    assert adapt({"manifest.json": firefox_first}, "chromium").files == {}
    result = adapt({"manifest.json": b'{"chromium:name": "c", "firefox:name": "f"}'}, "chromium")
    assert json.loads(result.files["manifest.json"]) == {"name": "c"}
    assert [each.rule for each in result.adaptations] == ["browser-prefixes"]


def test_only_the_json_that_firefox_refuses_is_rewritten():
    files = {
        "manifest.json": b"/* c */" + json.dumps(SETTLED).encode(),
        "_locales/de/messages.json": b'{"a": {"message": "one\ntwo"}}',
        "_locales/en/messages.json": b'// c\n{"a": {"message": "*://a/*"}}',
    }
    assert {name: json.loads(data) for name, data in adapt(files, "firefox").files.items()} == {
        "manifest.json": SETTLED,
        "_locales/de/messages.json": {"a": {"message": "one\ntwo"}},
    }


def test_the_id_follows_the_key_or_else_the_resolved_name():
    assert gecko_id(BASE) == "{8673dc45-b6f3-5de6-a06c-af42f6f44cff}"
    assert (
        gecko_id(BASE | {"version": "2", "permissions": ["tabs"]}) == gecko_id(BASE) != gecko_id(BASE | {"name": "m"})
    )
    assert gecko_id(BASE | {"key": "k", "name": "m"}) == gecko_id(BASE | {"key": "k"}) != gecko_id(BASE)
    localised = BASE | {"name": "__MSG_name__", "default_locale": "en"}
    assert gecko_id(localised, {"_locales/en/messages.json": b'{"name": {"message": "n"}}'}) == gecko_id(BASE)


def test_an_id_under_applications_is_kept():
    legacy = BASE | {"applications": {"gecko": {"id": "old@example.com"}}}
    assert for_firefox(legacy | {"manifest_version": 2}).adaptations == ()
    assert gecko_id(legacy) == "old@example.com"
    assert gecko_id(legacy | {"manifest_version": 2, "browser_specific_settings": {"gecko": {}}}) == "old@example.com"


def test_a_new_id_does_not_hide_the_other_settings_under_applications():
    result = for_firefox(BASE | {"manifest_version": 2, "applications": {"gecko": {"strict_min_version": "999.0"}}})
    assert result.manifest["browser_specific_settings"]["gecko"].keys() == {"id", "strict_min_version"}


def test_chromes_default_policy_joins_a_sandbox_policy_in_version_3_only():
    policies = for_firefox(BASE | {"content_security_policy": {"sandbox": "s"}}).manifest["content_security_policy"]
    assert policies == {"sandbox": "s", "extension_pages": CHROME_DEFAULT}
    assert "content_security_policy" not in for_firefox(BASE | {"manifest_version": 2}).manifest


def test_a_theme_keeps_only_what_firefox_accepts_in_one():
    theme = {
        "colors": {"frame": [1, 2, 3], "omnibox_text": [4, 5, 6], "ntp_link": [7, 8, 9]},
        "images": {"theme_frame": {"100": "a.png", "200": "b.png"}, "theme_toolbar": "c.png"},
        "properties": {"ntp_logo_alternate": 1},
        "tints": {},
    }
    manifest = for_firefox(BASE | {"theme": theme, "minimum_chrome_version": "1", "permissions": []}).manifest
    assert manifest.keys() == {*BASE, "theme", "browser_specific_settings"}
    assert manifest["theme"] == {
        "colors": {"frame": [1, 2, 3], "toolbar_field_text": [4, 5, 6]},
        "images": {"theme_frame": "a.png"},
        "properties": {},
    }


@pytest.mark.parametrize("origin", ["http://a.test", "http://a.test:81", "https://x.b.test:82", "https://b.test:83"])
@pytest.mark.parametrize("path", ["/", "/app", "/app#top", "/app/more"])
def test_a_script_with_ports_runs_on_the_same_pages(origin, path):
    written = SETTLED | script(matches=["http://a.test:81/app", "*://*.b.test/*"], exclude_matches=["*://*:83/*"])
    (before,), (after,) = content_scripts(written), content_scripts(for_firefox(written).manifest)
    assert not re.search(r":\d", "".join(after.matches + after.exclude_matches))
    assert after.runs_on(origin + path) == before.runs_on(origin + path)


def test_reads_only_the_files_that_it_needs():
    class Watched(dict):
        def __getitem__(self, path):
            read.add(path)
            return super().__getitem__(path)

    read = set()
    manifest = json.dumps(BASE | {"background": {"service_worker": "w.js"}}).encode()
    adapt(Watched({"manifest.json": manifest, "w.js": b"importScripts('a.js')", "a.js": b"", "b.png": b""}), "firefox")
    assert read == {"manifest.json", "w.js", "a.js"}


def test_indenting_does_not_take_a_manifest_past_its_limit():
    assert adapt(for_firefox(BASE | {"list": [0] * 200_000}).files, "firefox").adaptations == ()


def test_no_manifest_is_a_manifest_error():
    with pytest.raises(ManifestError, match=r"no manifest\.json"):
        adapt({}, "firefox")


def test_the_manual_lists_every_rule_in_order():
    manual = (Path(__file__).parents[2] / "docs" / "adapter.md").read_text("utf-8")
    table = manual.partition("## Rules")[2].partition("\n## ")[0]
    assert re.findall(r"^\| `([a-z-]+)` \|", table, re.MULTILINE) == list(RULE_NAMES)
