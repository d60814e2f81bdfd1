"""A browser in which a test looks at our own pages, as a user would. It can reach nothing but loopback."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from engines.discover import find
from tests.support import environment

# Chromium would load parts of its window, which are web pages, and a spare renderer for each test's context.
_UNUSED = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI,SpareRendererForSitePerProcess"
)


@contextmanager
def viewer():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=find("chromium", environment()),
            args=[
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--no-proxy-server",
                "--disable-gpu",
                f"--disable-features={_UNUSED}",
            ],
        )
