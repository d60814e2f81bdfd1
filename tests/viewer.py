"""A browser in which a test looks at our own pages, as a user would. It can reach nothing but loopback."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright
from selenium.webdriver import Firefox, FirefoxOptions, FirefoxService

from engines.discover import find
from engines.firefox.profile import PREFERENCES
from tests.support import environment

# Chromium would load parts of its window, which are web pages, and a spare renderer for each test's context.
_UNUSED = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI,SpareRendererForSitePerProcess"
)
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-gpu",
    f"--disable-features={_UNUSED}",
]


@contextmanager
def viewer():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find("chromium", environment()), args=_FLAGS)


@contextmanager
def windowed_viewer(profile, screen):
    """With a profile on the disk, since Chromium runs no extension in any other."""
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch_persistent_context(
            profile,
            executable_path=find("chromium", environment()),
            args=[*_FLAGS, "--ozone-platform=x11", "--lang=en-US"],
            ignore_default_args=["--disable-extensions"],
            headless=False,
            env=environment(LANGUAGE="en", **screen),
        ) as browser,
    ):
        browser.set_default_timeout(120_000)
        yield browser


@contextmanager
def firefox_viewer(screen=None, downloads=None):
    """Playwright cannot drive a stock Firefox, so this is Selenium's driver. Its proxy for other hosts does not exist."""
    options = FirefoxOptions()
    options.binary_location = str(find("firefox", environment()))
    if not screen:
        options.add_argument("--headless")
    if downloads:
        options.set_preference("browser.download.dir", str(downloads))
        # A profile's first download would open a panel, which takes the keyboard.
        options.set_preference("browser.download.panel.shown", True)
    direct = {"network.proxy.allow_hijacking_localhost": False, "network.dns.disabled": False}
    no_proxy = {f"network.proxy.{kind}_port": 1 for kind in ("http", "ssl")}
    for name, value in {**PREFERENCES, **direct, **no_proxy, "dom.max_script_run_time": 60}.items():
        if name != "marionette.port":
            options.set_preference(name, value)
    # Without this flag, the driver may not use pages such as about:debugging.
    flags = ["--allow-system-access"] if screen else []
    env = environment(GDK_BACKEND="x11", **screen) if screen else None
    with Firefox(
        options, FirefoxService(str(find("geckodriver", environment())), service_args=flags, env=env)
    ) as driver:
        driver.set_window_size(1366, 900)
        yield driver
