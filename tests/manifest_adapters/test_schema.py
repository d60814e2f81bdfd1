import json

import pytest

from manifest_adapters.parse import parse_manifest
from manifest_adapters.records import Finding
from manifest_adapters.schema import MAX_FINDINGS, validate

BASE = {"manifest_version": 3, "name": "n", "version": "1.0"}


def messages(keys, files=None):
    return [finding.message for finding in validate(parse_manifest(json.dumps(BASE | keys).encode()), files or {})]


def test_gives_lines_and_suggestions():
    parsed = parse_manifest(b"""{"manifest_version": 3, "name": "n", "version": "1",
        "backgound": {},
        "permissions": ["tabs",
            "activetab"],
        "chromium:action": {},
        "firefox:action": {"default_popop": "a.html"}}""")
    assert validate(parsed, {}) == [
        Finding('Unknown key "backgound". Did you mean "background"?', "manifest.json", 2),
        Finding('Unknown permission "activetab". Did you mean "activeTab"?', "manifest.json", 4),
        Finding('Unknown key "default_popop" in action. Did you mean "default_popup"?', "manifest.json", 6),
    ]


@pytest.mark.parametrize(
    "keys",
    [
        {"permissions": ["sidePanel", "menus"], "side_panel": {}, "sidebar_action": {"default_panel": "a.html"}},
        {"background": {"service_worker": "a.js", "scripts": ["a.js"]}, "author": {"email": "a@example.com"}},
        {"manifest_version": 2, "permissions": ["<all_urls>"], "web_accessible_resources": ["a"], "browser_action": {}},
        {"firefox:manifest_version": 2, "firefox:browser_action": {}, "chromium:action": {}},
        {"description": "__MSG_@@ui_locale__"},
    ],
)
def test_is_quiet_about_either_browsers_keys(keys):
    assert messages(keys) == []


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"version": "1.0-beta"}, "whole numbers"),
        ({"version": 1}, "version must be a string, not 1"),
        ({"name": ""}, "must not be empty"),
        ({"manifest_version": "3"}, 'must be 2 or 3, not "3"'),
        ({"permissions": ["https://example.com/*"]}, "host_permissions"),
        ({"host_permissions": ["https://example.com"]}, "needs a path"),
        ({"content_scripts": [{"js": []}]}, 'content_scripts[0] lacks the key "matches"'),
        ({"content_scripts": [{"matches": []}]}, "at least one"),
        ({"content_security_policy": "script-src 'self'"}, "extension_pages"),
        ({"web_accessible_resources": ["a.png"]}, "must be an object with resources"),
        ({"browser_action": {}}, "is called action"),
        ({"browser_specific_settings": {"gecko": {"id": "mine"}}}, "name@example.com"),
        ({"name": "__MSG_name__"}, "no default_locale"),
        ({"\ud800": 1}, "\\ud800"),
        ({"default_locale": "\ud800"}, "\\ud800"),
        ({"default_locale": "en"}, "_locales/en/messages.json, which does not exist"),
    ],
)
def test_explains_one_fault_once(keys, words):
    (message,) = messages(keys)
    assert words in message


def test_checks_messages_against_the_default_locale():
    keys = {"default_locale": "en", "name": "__MSG_TITLE__", "description": "__MSG_titel__"}
    assert messages(keys, {"_locales/en/messages.json": b'{"title": {"message": "T"}}'}) == [
        '__MSG_titel__ is not defined in _locales/en/messages.json. Did you mean "title"?'
    ]
    (broken,) = messages(keys, {"_locales/en/messages.json": b'{"a": 1,}'})
    assert broken.startswith("_locales/en/messages.json cannot be read at line 1")
    assert "default_locale" in messages({}, {"_locales/en/messages.json": b"{}"})[0]


def test_stops_at_a_readable_number_of_findings():
    assert len(messages({"permissions": [f"p{number}" for number in range(20_000)]})) == MAX_FINDINGS
