"""What each browser grants to an update."""

import pytest

from orchestrator.build.builder import Builder
from tests.support import write_extension

pytestmark = pytest.mark.browser

MARKS = "document.documentElement.dataset.seen = 1;"
OLD = ["http://a.test/*", "https://a.test/*", "https://*.wide.test/*"]
NEW = ["*://a.test/*", "https://one.wide.test/path/*", "https://b.test/*"]


def runs_on(browser, url):
    browser.serve_placeholder_at(url)
    return browser.value(browser.visit(url), "'seen' in document.documentElement.dataset")


def updated(browser, folder, **old):
    browser.start(write_extension(folder / "old", content=MARKS, matches=OLD, name="A", **old))
    new = write_extension(
        folder / "new", content=MARKS, matches=NEW, name="A", version="2", host_permissions=["https://c.test/*"]
    )
    return browser.wait(browser.process.install(Builder(new, {}).build(browser.name, None), is_update=True))


def test_firefox_withholds_the_hosts_that_an_update_adds(browser, tmp_path):
    withheld = ["https://b.test/*", "https://c.test/*"] if browser.name == "firefox" else []
    assert sorted(updated(browser, tmp_path).withheld_hosts) == withheld
    assert (runs_on(browser, "https://a.test/"), runs_on(browser, "https://b.test/")) == (True, not withheld)


@pytest.mark.parametrize("running", ["firefox"], indirect=True)
def test_the_hosts_of_manifest_version_2_stay_granted(browser, tmp_path):
    answer = updated(browser, tmp_path, manifest_version=2, permissions=["https://c.test/*"])
    # Firefox carries over only the old patterns that the new version still covers, so a narrowed one is lost.
    assert (list(answer.withheld_hosts), runs_on(browser, "https://a.test/")) == (NEW[1:], True)
