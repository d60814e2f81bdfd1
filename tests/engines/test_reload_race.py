"""Chromium keeps a process ready for the next tab, except when it is short of memory or has just used it."""

import pytest

from engines.chromium import launch
from orchestrator.harness.network.site import HOME
from tests.engines.conftest import started
from tests.support import environment, write_extension

pytestmark = pytest.mark.browser


def test_a_reload_does_not_crash_a_tab_that_had_no_process_ready(monkeypatch, tmp_path):
    monkeypatch.setattr(launch, "_FEATURES_OFF", (*launch._FEATURES_OFF, "SpareRendererForSitePerProcess"))
    with_scripts = write_extension(tmp_path / "a", content="")
    without = write_extension(tmp_path / "b")
    with started("chromium", environment()) as browser:
        for folder in [with_scripts, without] * 15:
            assert browser.install(folder).refusal is None
            assert browser.wait(browser.wait(browser.engine.visit(HOME)).state()).url == HOME
