"""Host pages that are not HTML, or that make the browser ask for more."""

import pytest

from orchestrator.browsers import BROWSERS
from tests.harness.installed import installed
from tests.harness.user import User
from tests.support import run, write_extension

pytestmark = pytest.mark.browser

CONTENT = "chrome.storage.local.set({[location.pathname]: document.contentType});"
POPUP = """chrome.tabs.query({active: true, currentWindow: true}).then(async ([{id, url}]) => {
  const injected = chrome.scripting.executeScript({target: {tabId: id}, func: () => 0});
  out.textContent = `${url} ${await injected.then(() => "ran", () => "refused")}`;
});"""


@pytest.fixture(scope="module", params=BROWSERS, ids=lambda browser: browser.id)
def user(request, tmp_path_factory):
    permissions = ["storage", "activeTab", "scripting", "tabs"]
    folder = write_extension(tmp_path_factory.mktemp("pages"), None, CONTENT, POPUP, permissions=permissions)
    with installed(request.param, folder) as (wait, harness):
        yield User(wait, harness)


def test_a_popup_opens_over_a_blank_tab(user):
    harness = user.harness
    assert user.do("preview-navigate about:blank").facts == {"url": "about:blank", "title": "", "fixture": None}
    assert user.wait(harness.observe(user.wait(harness.visit("about:blank")))).blank
    assert user.wait(harness.engine.host_url()) == "about:blank"
    assert [tab["url"] for tab in user.do("preview-tab list").facts["tabs"]] == ["about:blank"]
    user.do("preview-open popup")
    user.do(f"expect-text #out 'about:blank {'ran' if harness.browser.family == 'firefox' else 'refused'}'")
    assert user.do("preview-navigate generic").facts["title"] == "Example Domain"


def test_other_documents_have_their_own_types(user):
    for name in ("json", "xml", "text"):
        assert user.do(f"preview-navigate {name}").facts["fixture"] == name
        page = user.harness.shown().page
        assert "kettle" in user.wait(page.view()).text
        assert user.wait(page.controls())
        assert user.do("preview-navigate list").facts["fixtures"][name]
    types = user.do("preview-storage local").areas["local"]
    assert (types["/text"], types["/xml"].partition("/")[2]) == ("text/plain", "xml")
    # Firefox's JSON viewer lets no content script in.
    assert types.get("/json") == {"chromium": "application/json", "firefox": None}[user.harness.browser.family]
    assert not user.errors()


def test_the_search_description_that_chromium_fetches_is_no_request_of_the_extensions(tmp_path):
    link = '<link rel="search" type="application/opensearchdescription+xml" href="/search.xml" title="Wiki">'
    (tmp_path / "page.html").write_text(f"<!doctype html><head>{link}</head><p>Otters")
    folder = write_extension(tmp_path / "ext", content="")
    steps = "--step=preview-navigate", "--step=expect-request */search.xml", "--step=expect-at-most 0 requests"
    assert run("verify", folder, "--engine=chromium", "--page=page.html", *steps, cwd=tmp_path).code == 0
