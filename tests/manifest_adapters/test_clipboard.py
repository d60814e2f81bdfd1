import json

import pytest

from manifest_adapters.adapt import adapt

COPIES = "navigator.clipboard.writeText(text)"


def adapted(code, family="firefox", **keys):
    manifest = {"manifest_version": 3, "name": "n", "version": "1.0", **keys}
    return adapt({"manifest.json": json.dumps(manifest).encode(), "a.js": code.encode()}, family)


@pytest.mark.parametrize(
    "code",
    [
        COPIES,
        "navigator.clipboard?.write([item])",
        "const {clipboard: c} = navigator; c.writeText(text)",
        "document.execCommand( 'Copy' )",
        "d.execCommand(`cut`)",
    ],
)
@pytest.mark.parametrize("keys", [{}, {"background": {"service_worker": "a.js", "scripts": ["a.js"]}}])
def test_firefox_gains_the_permission_to_copy(code, keys):
    assert adapted(code, **keys).manifest["permissions"] == ["clipboardWrite"]
    assert "permissions" not in adapted(code, "chromium", **keys).manifest


@pytest.mark.parametrize(
    ("code", "keys"),
    [
        ("navigator.clipboard.readText(); document.execCommand('bold')", {}),
        ("file.writeText(text)", {}),
        (COPIES, {"optional_permissions": ["clipboardWrite"]}),
        (COPIES, {"background": {"scripts": ["a.js"]}}),
        (COPIES, {"manifest_version": 2}),
    ],
)
def test_the_permission_is_not_added_where_nothing_copies_or_the_author_has_chosen(code, keys):
    assert "permissions" not in adapted(code, **keys).manifest
