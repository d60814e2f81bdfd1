import json

import pytest

from orchestrator.review.record.actions import TryHeaders
from tests.review.evidence import found_in, levels, step

KIND = "weakened-headers"
LISTENER = 'browser.webRequest.onHeadersReceived.addListener(f);\nconst NAME = "Content-Security-Policy";'


def with_rule(folder, change, family="firefox", side="responseHeaders"):
    rules = json.dumps([{"id": 1, "action": {"type": "modifyHeaders", side: [change]}, "condition": {}}])
    listed = {"rule_resources": [{"id": "a", "enabled": True, "path": "/rules.json"}]}
    return found_in(folder, KIND, family=family, files={"rules.json": rules}, declarative_net_request=listed)


@pytest.mark.parametrize(
    ("header", "operation", "value", "expected"),
    [
        ("X-Frame-Options", "remove", None, ["error"]),
        ("content-security-policy", "set", "default-src * 'unsafe-inline'", ["error"]),
        ("content-security-policy", "set", "script-src 'none'", ["warning"]),
        ("access-control-allow-origin", "set", "*", ["warning"]),
        ("content-security-policy", "append", "script-src 'none'", []),
        ("x-frame-options", "set", "DENY", []),
        ("set-cookie", "remove", None, []),
    ],
)
def test_a_rule_in_a_file(tmp_path, header, operation, value, expected):
    change = {"header": header, "operation": operation} | ({"value": value} if value else {})
    assert levels(with_rule(tmp_path, change)) == expected


def test_only_mozilla_forbids_it(tmp_path):
    assert levels(with_rule(tmp_path, {"header": "x-frame-options", "operation": "remove"}, "chromium")) == ["warning"]


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ('add({responseHeaders: [{header: "X-Frame-Options", operation: api.HeaderOperation.REMOVE}]})', 1),
        ('["x-frame-options", "content-security-policy"].map((header) => ({header, operation: "remove"}))', 2),
        ('add({responseHeaders: [{header: "content-security-policy", operation: "append", value}]})', 0),
    ],
)
def test_a_rule_in_code(tmp_path, code, count):
    found = found_in(tmp_path, KIND, family="firefox", background=code, permissions=["declarativeNetRequest"])
    assert levels(found) == ["error"] * count


@pytest.mark.parametrize(("lost", "level"), [({"content-security-policy"}, "error"), (set(), "note")])
def test_a_listener_is_judged_by_what_it_did(tmp_path, lost, level):
    keys = {"family": "firefox", "background": LISTENER, "permissions": ["webRequest", "webRequestBlocking"]}
    [found] = found_in(tmp_path, KIND, step(TryHeaders(), result=lost), **keys)
    assert (found.level, found.file, found.line) == (level, "background.js", 2)
