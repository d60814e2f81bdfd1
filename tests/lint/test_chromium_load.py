"""Lint finds what Chromium refuses at load, and no more. Each case is held against a real install."""

import json

import pytest

from orchestrator.lint.run import lint_extension
from tests.support import verify_each, write_extension


def locale(entries, name="de"):
    files = {"_locales/en/messages.json": "{}", f"_locales/{name}/messages.json": json.dumps(entries)}
    return {"default_locale": "en", "files": files}


def policy(text):
    return {"content_security_policy": {"extension_pages": text}}


def keys(*shortcuts):
    return {"commands": {f"c{n}": {"description": "d", "suggested_key": one} for n, one in enumerate(shortcuts)}}


def resource(pattern):
    return {"web_accessible_resources": [{"resources": ["a.txt"], "matches": [pattern]}], "files": {"a.txt": ""}}


REFUSED = {
    "path-in-a-match": resource("https://example.com/article*"),
    "undefined-placeholder": locale({"hello": {"message": "Hallo $WHO$"}}),
    "bad-message-name": locale({"hello-you": {"message": "Hallo"}}),
    "no-message": locale({"hello": {"description": "A greeting"}}),
    "underscore-file": {"files": {"_helpers.js": ""}},
    "underscore-folder": {"files": {"_next/a.js": ""}},
    "eval": policy("script-src 'self' 'unsafe-eval'; object-src 'self'"),
    "remote-script": policy("default-src 'self' https://cdn.test"),
    "blob-worker": policy("script-src 'self'; worker-src blob:"),
    "no-script-src": policy("img-src 'self'"),
    "ctrl-and-alt": keys({"default": "Ctrl+Alt+K"}),
    "no-modifier": keys({"default": "Shift+K"}),
    "function-key": keys({"default": "Ctrl+F5"}),
    "small-letter": keys({"default": "Ctrl+k"}),
    "command-on-linux": keys({"default": "Command+K"}),
    "five-shortcuts": keys(*({"default": f"Alt+{n}"} for n in range(5))),
}
TAKEN = {
    "site-in-a-match": resource("https://*.example.com/*"),
    "every-site": resource("<all_urls>"),
    "placeholders": locale(
        {"hi": {"message": "$who$ zahlt 5$ oder $$6, $1", "placeholders": {"WHO": {"content": "$1"}}}}
    ),
    "underscore-below": {"files": {"lib/_helpers.js": ""}},
    "wasm-and-dev-server": policy("script-src 'self' 'wasm-unsafe-eval' http://localhost:3000; img-src *"),
    "wide-default": policy("script-src 'self'; object-src 'none'; default-src *"),
    "mac-keys": keys({"default": "Ctrl+Shift+Comma", "mac": "Command+MacCtrl+K"}, "Alt+Left", {"default": "MediaStop"}),
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    top = tmp_path_factory.mktemp("load")
    return {name: write_extension(top / name, **parts) for name, parts in (REFUSED | TAKEN).items()}


@pytest.fixture(scope="module")
def installs(folders):
    return verify_each(folders.values(), "--engine", "chromium", "--no-adapt", "--open", "popup")


@pytest.mark.browser
@pytest.mark.parametrize("name", REFUSED | TAKEN)
def test_lint_and_chromium_agree(folders, installs, name):
    errors = [one.message for one in lint_extension(folders[name], ["chromium"]) if one.level == "error"]
    refusal = installs[name]["chromium"]["refusal"]
    assert (bool(errors), bool(refusal)) == (name in REFUSED,) * 2, (errors, refusal)
