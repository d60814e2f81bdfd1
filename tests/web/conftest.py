"""Each module gives the `workspace` and its `link`."""

import pytest
from playwright.sync_api import expect

from tests.web.code_tab import Tab, users_browser


@pytest.fixture(scope="module")
def browser():
    with users_browser() as started:
        yield started


@pytest.fixture(scope="module")
def open_tab(browser, link):
    with Tab(browser, link) as opened:
        expect(opened.find("#where")).to_have_text("manifest.json")
        yield opened


@pytest.fixture
def tab(open_tab):
    """A module's tests share it, since opening one costs more than most of them. None leaves text unsaved."""
    yield open_tab
    open_tab.assert_no_faults()


@pytest.fixture
def folder(workspace):
    return workspace.folder
