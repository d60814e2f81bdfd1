"""The Code tab with Firefox as the user's browser."""

from contextlib import suppress

import pytest
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys

from tests.support import Workspace, eventually, page, write_extension
from tests.viewer import firefox_viewer

pytestmark = pytest.mark.browser


def test_it_edits_saves_uses_a_preview_and_shares_a_link_that_opens(tmp_path):
    files = {"popup.html": page("popup.js", '<button id="go" style="width: 200px; height: 80px">Go</button>')}
    popup = "go.onclick = () => missing();\nonkeydown = ({key}) => key === 'x' && unheard();"
    folder = write_extension(tmp_path / "paint", popup=popup, files=files)
    with Workspace(folder, ORCHESTRATOR_ENGINE="chromium") as workspace, firefox_viewer() as firefox:

        def find(selector, words=""):
            script = "return [...document.querySelectorAll(arguments[0])].find(one => one.textContent.includes(arguments[1]))"
            return eventually(lambda: firefox.execute_script(script, selector, words), 90)

        def click(selector, words=""):
            """The page may draw the element anew between finding it and clicking it."""
            while True:
                with suppress(StaleElementReferenceException):
                    return find(selector, words).click()

        firefox.get(workspace("code", "--no-browser").out.strip())
        find("#overall", "PASS")
        click("#chromium .screen:has(img[data-surface=popup])")
        find("#chromium .problem.error", "missing is not defined")
        ActionChains(firefox).send_keys("x").perform()
        find("#chromium .problem.error", "unheard is not defined")
        click("#chromium .link", "popup.js:1")
        find("#where", "popup.js")
        keys = ActionChains(firefox).key_down(Keys.CONTROL).send_keys(Keys.END).key_up(Keys.CONTROL)
        keys.send_keys(" // mine").key_down(Keys.CONTROL).send_keys("s").key_up(Keys.CONTROL).perform()
        eventually(lambda: (folder / "popup.js").read_text().endswith("; // mine"))

        try:
            find("#line").send_keys("share", Keys.ENTER)
            click(".question button", "Allow")
            firefox.get(find(".entry.link a").get_attribute("href"))
            assert find("h1").text == "paint"
            assert find(".package a").text == "Download for Chrome or Edge"
            eventually(lambda: find(".shot img").get_property("naturalWidth"))
        finally:
            workspace("share", "--revoke")
