"""Which stand-ins ship, and where. tests/engines/stand_ins.py tests what they do."""

import json
import zipfile

import pytest

from manifest_adapters.adapt import adapt
from tests.support import run, write_extension

BASE = {"manifest_version": 3, "name": "n", "version": "1", "background": {"service_worker": "w.js"}}
RULES = ["declarativeNetRequest"]
NOTIFICATIONS = {"arguments", "notification-updates"}


def package(code, permissions=(), files=None, **keys):
    manifest = BASE | {"permissions": list(permissions)} | keys
    texts = {"manifest.json": json.dumps(manifest), "w.js": code, **(files or {})}
    return {name: text.encode() for name, text in texts.items()}


def shipped(adapted):
    """Besides what every converted worker gets."""
    names = {path.partition("/")[2] for path in adapted.files if "-stand-ins/" in path}
    return {name.removesuffix(".js") for name in names - {"core.js", "settings.js", "no-panel.html"}} - {
        "worker-globals"
    }


@pytest.mark.parametrize(
    ("code", "permissions", "stand_ins", "is_reduced"),
    [
        ("chrome.tabs.create({url})", [], set(), False),
        ("", ["webRequest", *RULES], {"arguments"}, False),
        ("const n = chrome[name]", ["notifications"], NOTIFICATIONS, False),
        ("chrome.sidePanel.open({})", [], set(), False),
        ("", ["sidePanel", "offscreen", "declarativeContent"], {"side-panel", "offscreen"}, False),
        ("const{sidePanel:a}=browser;a.setPanelBehavior(b)", ["sidePanel"], {"side-panel"}, False),
        ("chrome.sidePanel.open(a)", ["sidePanel"], {"side-panel"}, True),
        ("c['offscreen'].createDocument(a)", ["offscreen"], {"offscreen"}, False),
        ("c.offscreen.createDocument({reasons: ['USER_MEDIA']})", ["offscreen"], {"offscreen"}, True),
        ("c.declarativeContent", ["declarativeContent"], {"declarative-content", "page-conditions"}, True),
        ("c.declarativeContent", ["declarativeContent", "tabs"], {"declarative-content", "page-conditions"}, False),
        ("self.onsync = f", [], set(), True),
        ("self.addEventListener('fetch', f)", [], set(), True),
        ("c.notifications.create({iconUrl:a,buttons:b})", ["notifications"], NOTIFICATIONS, True),
        ("e.addListener(f,g,['extraHeaders'])", ["webRequest"], {"arguments"}, False),
        ("d.RuleActionType.BLOCK", RULES, {"arguments"}, False),
        ("d.getMatchedRules()", RULES, {"arguments", "request-rules", "request-feedback"}, True),
        ("c.permissions.contains({permissions: ['debugger']})", ["debugger"], {"permission-names"}, True),
    ],
)
def test_a_stand_in_ships_only_when_it_is_needed_and_only_once(code, permissions, stand_ins, is_reduced):
    source = package(code, permissions)
    adapted = adapt(source, "firefox")
    assert shipped(adapted) == stand_ins
    assert any(change.effect == "reduced" for change in adapted.adaptations) == is_reduced
    again = adapt(source | adapted.files, "firefox")
    assert (again.files, again.adaptations) == ({}, ())
    assert adapt(source, "chromium").files == {}


@pytest.mark.parametrize(
    "condition", ["responseHeaders", "excludedResponseHeaders", "topDomains", "excludedTopDomains"]
)
def test_a_rule_with_a_condition_that_firefox_ignores_is_dropped_and_named(condition):
    rules = [{"id": 7, "condition": {condition: ["x"]}}, {"id": 8, "condition": {"urlFilter": "ad"}}]
    sets = {"rule_resources": [{"id": "a", "enabled": True, "path": "r.json"}]}
    adapted = adapt(package("", RULES, {"r.json": json.dumps(rules)}, declarative_net_request=sets), "firefox")
    assert json.loads(adapted.files["r.json"]) == rules[1:]
    [loss] = [change.message for change in adapted.adaptations if change.effect == "reduced"]
    assert "id 7" in loss
    assert condition in loss


def test_an_extension_with_its_own_sidebar_code_keeps_it():
    code = "chrome.sidePanel ? chrome.sidePanel.open(a) : browser.sidebarAction.open()"
    assert shipped(adapt(package(code, ["sidePanel"], sidebar_action={"default_panel": "p.html"}), "firefox")) == set()


def test_pages_with_scripts_get_the_stand_ins_and_keep_their_lines():
    start, rest = "\ufeff<!DOCTYPE html>\r\n<html>\r\n<head>\r\n<meta charset=utf-8>", "\r\n<SCRIPT src=a.js></SCRIPT>"
    files = {"é/page.html": start + rest, "boxed.html": rest, "plain.html": "<p>", "firefox-stand-ins/own.txt": ""}
    adapted = adapt(package("chrome.offscreen", ["offscreen"], files, sandbox={"pages": ["box*"]}), "firefox")
    scripts = [f"firefox-stand-ins-2/{name}.js" for name in ("core", "settings", "offscreen")]
    tags = "".join(f'<script src="/{path}"></script>' for path in scripts)
    assert {path: data.decode() for path, data in adapted.files.items() if path in files} == {
        "é/page.html": start + tags + rest
    }
    assert adapted.manifest["background"] == {
        "scripts": [*scripts[:2], "firefox-stand-ins-2/worker-globals.js", scripts[2], "w.js"]
    }


def test_a_worker_gets_chromiums_stand_in_and_stays_strict():
    source = package("// c\n'use strict'\nbrowser.sidebarAction.open()", sidebar_action={"default_panel": "p.html"})
    adapted = adapt(source, "chromium")
    lines = adapted.files["w.js"].decode().splitlines()
    assert lines[1].startswith("'use strict';importScripts(")
    assert lines[2] == "browser.sidebarAction.open()"
    assert adapt(source | adapted.files, "chromium").files == {}


def test_a_disabled_rule_is_off_for_every_command(tmp_path):
    write_extension(tmp_path, "chrome.offscreen.hasDocument();", permissions=["offscreen"])

    def seen():
        def command(*words):
            return run("-C", tmp_path, *words, "--json").json

        command("download", "--engine", "firefox")
        [archive] = (tmp_path / ".out").glob("*firefox*")
        with zipfile.ZipFile(archive) as packed:
            is_packed = "firefox-stand-ins/offscreen.js" in packed.namelist()
        is_listed = "offscreen" in [change["rule"] for change in command("adapt")["adaptations"]]
        return is_packed, is_listed, [row["rule"] for row in command("lint")["findings"] if "api" in row["rule"]]

    assert seen() == (True, True, ["api-stand-in"])
    (tmp_path / "orchestrator.toml").write_text('disable_rules = ["offscreen"]')
    assert seen() == (False, False, ["unsupported-api"])
    (tmp_path / "orchestrator.toml").write_text('disable_rules = ["ofscreen"]')
    refused = run("-C", tmp_path, "adapt")
    assert (refused.code, "did you mean offscreen?" in refused.err) == (2, True)
