"""Any number of browsers can be judged side by side: here Chromium and two Firefoxes."""

import asyncio

import pytest

from engines import discover
from orchestrator.browsers import BROWSERS, Browser
from orchestrator.harness.network.rules import Network
from orchestrator.harness.process import Surroundings
from orchestrator.reports.html.page import report_page
from orchestrator.reports.verdicts import verdicts_reply
from orchestrator.verify.batch import verify_all
from orchestrator.workspace.settings import Settings
from tests.support import environment, write_extension


@pytest.mark.browser
def test_a_third_browser_is_one_more_entry(tmp_path):
    third = Browser(
        "firefox-new", "firefox", "New Firefox", (("ORCHESTRATOR_FIREFOX", str(discover.cached("firefox"))),)
    )
    folder = write_extension(
        tmp_path, "chrome.storage.local.set({isGecko: !navigator.vendor && 'mozInnerScreenX' in self});"
    )
    settings = Settings(known_browsers=(*BROWSERS, third), open=("popup",))
    results = asyncio.run(verify_all([(".", folder)], settings, Surroundings(folder, environment(), Network()), print))
    reply = verdicts_reply(results)
    (row,) = reply.data["extensions"]
    assert {name: one["verdict"] for name, one in row["engines"].items()} == dict.fromkeys(
        ["chromium", "firefox", "firefox-new"], "PASS"
    )
    assert row["differences"] == [
        {"where": "storage.local.isGecko", "chromium": False, "firefox": True, "firefox-new": True}
    ]
    assert "false in Chromium, true in Firefox, true in New Firefox." in reply.text
    assert b"New Firefox" in report_page(results)
