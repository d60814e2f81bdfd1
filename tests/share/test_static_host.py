"""`share --out` behind nginx, where a reader follows the page's steps in a browser with a window."""

import hashlib
import socket
import subprocess
import sys
import zipfile
from contextlib import suppress
from functools import partial
from urllib.request import ProxyHandler, build_opener

import pytest
from selenium.common import StaleElementReferenceException

from tests.desktop import choose_in_file_dialog, soon, virtual_screen
from tests.in_process import InProcessWorkspace
from tests.support import ROOT, eventually, write_extension
from tests.viewer import firefox_viewer, windowed_viewer

pytestmark = pytest.mark.browser

NGINX = [sys.executable, "-P", ROOT / "tools" / "pinned.py", "nginx"]
# As one process it keeps our own user. Run by root, it still wants the name of a user and a group that exist.
CONFIGURATION = """daemon off; master_process off; user root root; pid nginx.pid; events {{}}
http {{
  types {{ text/html html; application/zip zip; }}
  access_log access.log;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; scgi_temp_path temp; uwsgi_temp_path temp;
  server {{ listen 127.0.0.1:{port}; root www; }}
}}
"""
FOLDER = "/for%20review/caf%C3%A9"
ANSWERS = 'chrome.runtime.onMessage.addListener((_message, _sender, answer) => answer("Installed"));'
ASKS = """document.title = "Asking";
const ask = () => chrome.runtime.sendMessage("").then((said) => { document.title = said; }, () => setTimeout(ask, 100));
ask();"""


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    return tmp_path_factory.mktemp("host")


@pytest.fixture(scope="module")
def link(host, tmp_path_factory):
    folder = tmp_path_factory.mktemp("author") / "notes"
    write_extension(
        folder, ANSWERS, ASKS, "void 0;", matches=["*://*/*"], script={"run_at": "document_end"}, name="Notes & Café #1"
    )
    InProcessWorkspace(folder)("share", "--out", str(host / "www/for review/café"))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        port, descriptor = listening.getsockname()[1], listening.fileno()
        listening.setblocking(False)
        (host / "nginx.conf").write_text(CONFIGURATION.format(port=port))
        # nginx inherits the open socket, so no other program can take the port first.
        command = ["env", f"NGINX={descriptor};", *NGINX, "-p", host, "-c", "nginx.conf", "-e", "stderr"]
        server = subprocess.Popen(command, pass_fds=[descriptor])
    with server:
        try:
            url = f"http://127.0.0.1:{port}{FOLDER}"
            with build_opener(ProxyHandler({})).open(url, timeout=300) as answer:
                assert answer.headers["Server"].startswith("nginx")
            yield url
        finally:
            server.terminate()


@pytest.fixture
def screen(tmp_path):
    """The dialogs' list of recent files is the test's own."""
    with virtual_screen() as variables:
        yield {**variables, "XDG_DATA_HOME": tmp_path / "data"}


def has_hash_on(package, steps):
    with suppress(FileNotFoundError):
        return f"sha256 {hashlib.sha256(package.read_bytes()).hexdigest()}" in steps


def wait_for_the_extensions_answer(reload, title):
    """A browser lists an extension a moment before it runs its content scripts."""

    def has_script():
        reload()
        return title() in ("Asking", "Installed")

    eventually(has_script, 120)
    eventually(lambda: title() == "Installed", 120)


def test_the_steps_for_chrome_install_it(link, host, screen, tmp_path):
    with windowed_viewer(tmp_path / "profile", screen) as browser:
        page, complaints = browser.new_page(), []
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(link)
        assert page.get_by_alt_text("Popup in Chromium").first.evaluate("image => image.naturalWidth") > 0
        card = page.locator(".package", has_text="Try it in Chrome")
        steps = card.inner_text()
        with page.expect_download() as download:
            card.get_by_role("link").click()
        assert has_hash_on(download.value.path(), steps) and download.value.suggested_filename in steps
        assert complaints == [] and page.title().startswith("PASS")

        with zipfile.ZipFile(download.value.path()) as package:
            package.extractall(tmp_path / "unzipped")
        settings = browser.new_page()
        settings.goto(card.locator("ol code").first.inner_text())
        switch, button = card.locator("ol b").all_inner_texts()
        settings.get_by_role("switch", name=switch).click()
        load = settings.get_by_role("button", name=button).click
        choose_in_file_dialog(screen, "extension directory", tmp_path / "unzipped", load)
        settings.locator("extensions-item", has_text="Notes & Café #1").wait_for()
        wait_for_the_extensions_answer(page.reload, page.title)
    assert {line.split()[6].startswith(FOLDER) for line in (host / "access.log").read_text().splitlines()} == {True}


def test_the_steps_for_firefox_install_it(link, screen, tmp_path):
    with firefox_viewer(screen, downloads=tmp_path) as firefox:

        def find(path):
            return eventually(lambda: firefox.find_elements("xpath", path), 120)[0]

        def click_each_label():
            """about:debugging draws itself anew as its lists arrive."""
            with suppress(StaleElementReferenceException):
                for label in labels:
                    path = f"//*[self::a or self::button][starts-with(normalize-space(), '{label}')]"
                    for control in soon(partial(firefox.find_elements, "xpath", path))[:1]:
                        control.click()

        firefox.get(link)
        card = find("//*[@class='package'][contains(h2, 'Firefox')]")
        steps, download = card.text, card.find_element("tag name", "a")
        package = tmp_path / download.get_dom_attribute("href")
        download.click()
        eventually(lambda: has_hash_on(package, steps), 120)

        labels = [one.text for one in card.find_elements("css selector", "ol b")]
        firefox.get(card.find_element("css selector", "ol code").text)
        choose_in_file_dialog(screen, "manifest.json", package, click_each_label)
        find("//*[text()='Notes & Café #1']")
        wait_for_the_extensions_answer(lambda: firefox.get(link), lambda: firefox.title)
