"""The Code tab with Firefox as the user's browser."""

import pytest
from selenium.webdriver import ActionChains, Keys

from tests.support import Workspace, eventually, page, write_extension
from tests.viewer import firefox_viewer

pytestmark = pytest.mark.browser


def test_it_edits_saves_uses_a_preview_and_shares_a_link_that_opens(tmp_path):
    files = {"popup.html": page("popup.js", '<button id="go" style="width: 200px; height: 80px">Go</button>')}
    folder = write_extension(tmp_path / "paint", popup="go.onclick = () => missing();", files=files)
    with Workspace(folder, ORCHESTRATOR_ENGINE="chromium") as workspace, firefox_viewer() as firefox:

        def find(selector, words=""):
            script = "return [...document.querySelectorAll(arguments[0])].find(one => one.textContent.includes(arguments[1]))"
            return eventually(lambda: firefox.execute_script(script, selector, words), 90)

        firefox.get(workspace("code", "--no-browser").out.strip())
        find("#overall", "PASS")
        find("#chromium img").click()
        find("#chromium .problem.error", "missing is not defined")
        find("#chromium .link", "popup.js:1").click()
        find("#where", "popup.js")
        keys = ActionChains(firefox).key_down(Keys.CONTROL).send_keys(Keys.END).key_up(Keys.CONTROL)
        keys.send_keys(" // mine").key_down(Keys.CONTROL).send_keys("s").key_up(Keys.CONTROL).perform()
        eventually(lambda: (folder / "popup.js").read_text().endswith("; // mine"))

        try:
            find("#line").send_keys("share", Keys.ENTER)
            find(".question button", "Allow").click()
            firefox.get(find(".entry.link a").get_attribute("href"))
            assert find("h1").text == "paint"
            assert find(".package a").text == "Download for Chrome or Edge"
            assert find(".shot img").get_property("naturalWidth") > 0
        finally:
            workspace("share", "--revoke")
