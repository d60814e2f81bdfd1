"""An extension whose `key` fixes its id in Chromium."""

import base64
import json

import pytest

from engines.base import Package
from engines.chromium.cdp import Connection
from engines.chromium.loading import key_of, without_key
from tests.support import write_extension

KEY = base64.b64encode(b"any bytes serve an unpacked extension").decode()
ARMOURED = f"-----BEGIN PUBLIC KEY-----{KEY}-----END PUBLIC KEY-----"


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"key": KEY}),
        json.dumps({"key": ARMOURED}),
        json.dumps({"key": ARMOURED.replace(KEY, f"\n{KEY[:8]}\n{KEY[8:]}\n")}),
        f'{{"key": "AAAA", "\\u006bey": "{KEY}"}}',
        f'{{"a": "}}", /* "key": {{ */ "key" // "\n : "{KEY}", "b": {{"key": "AAAA"}},}}',
    ],
)
def test_a_key_is_found_however_it_is_written_and_its_removal_moves_no_byte(tmp_path, text):
    file = tmp_path / "manifest.json"
    file.write_text(text)
    assert key_of(Package(tmp_path)) == base64.b64decode(KEY)
    file.write_bytes(without_key(text.encode()))
    assert (key_of(Package(tmp_path)), len(file.read_text())) == (None, len(text))
    assert file.read_text().endswith(text[text.index(KEY[:8]) :])


@pytest.mark.browser
@pytest.mark.parametrize("running", ["chromium"], indirect=True)
def test_it_is_never_enabled_with_file_access(browser, tmp_path, monkeypatch):
    send, loads = Connection.send, []

    async def noting_loads(connection, method, **params):
        answer = await send(connection, method, **params)
        if method == "Extensions.loadUnpacked":
            manager = browser.engine._manager
            facts = await manager.call("installFacts", answer["id"])
            loads.append((await manager.call("stateOf", answer["id"]), facts["readsFiles"]))
        return answer

    monkeypatch.setattr(Connection, "send", noting_loads)
    folder = write_extension(tmp_path / "x", "", key=ARMOURED, host_permissions=["<all_urls>"])
    browser.start(folder)
    browser.wait(browser.engine.restart())
    assert browser.value("background", "chrome.extension.isAllowedFileSchemeAccess()") is False
    browser.start(folder)
    assert loads == [("DISABLED", False), ("ENABLED", False)] * 2


@pytest.mark.browser
@pytest.mark.parametrize("running", ["chromium"], indirect=True)
def test_a_bad_key_is_refused_in_chromiums_words(browser, tmp_path):
    assert "'key'" in browser.install(write_extension(tmp_path / "x", key="not base64!")).refusal
