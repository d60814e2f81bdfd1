"""The least that any tool must do: start both browsers, through Playwright and Selenium, and install an extension.

Run as a process of its own. It prints a line when the extension is installed in both.
"""

import os
import shutil
import socket
import sys
import tempfile
import threading
from functools import cache
from pathlib import Path


@cache
def _dead_end() -> socket.socket:
    """A port of our own that takes no connection. As their proxy, it keeps the browsers off the network."""
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    return held


def chromium_flags() -> list[str]:
    return ["--proxy-server=http://{}:{}".format(*_dead_end().getsockname())]


def firefox_preferences() -> dict[str, str | int | bool]:
    host, port = _dead_end().getsockname()
    return {
        "network.proxy.type": 1,
        "network.proxy.http": host,
        "network.proxy.http_port": port,
        "network.proxy.ssl": host,
        "network.proxy.ssl_port": port,
        "network.proxy.failover_direct": False,
        "network.proxy.allow_bypass": False,
        "network.dns.disabled": True,
    }


def chromium(program: str, extension: str, scratch: Path, installed: threading.Barrier) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            scratch / "chromium",
            executable_path=program,
            ignore_default_args=["--disable-extensions"],
            args=["--enable-unsafe-extension-debugging", *chromium_flags()],
        )
        assert context.browser is not None
        context.browser.new_browser_cdp_session().send("Extensions.loadUnpacked", {"path": extension})
        installed.wait()
        context.close()


def firefox(program: str, geckodriver: str, extension: str, profile: Path, installed: threading.Barrier) -> None:
    from selenium.webdriver.firefox.options import Options
    from selenium.webdriver.firefox.service import Service
    from selenium.webdriver.firefox.webdriver import WebDriver

    options = Options()
    options.binary_location = program
    for argument in ("--headless", "--profile", str(profile)):
        options.add_argument(argument)
    for name, value in firefox_preferences().items():
        options.set_preference(name, value)
    with WebDriver(options, Service(geckodriver)) as driver:
        driver.install_addon(extension, temporary=True)
        installed.wait()


def main(chromium_program: str, firefox_program: str, geckodriver: str, extension: str, warm_profile: str) -> None:
    installed = threading.Barrier(2, lambda: print("installed", flush=True), timeout=120)
    with tempfile.TemporaryDirectory() as scratch:
        beside = threading.Thread(target=chromium, args=(chromium_program, extension, Path(scratch), installed))
        beside.start()
        # The first run makes the profile, and later ones take a copy.
        profile = Path(scratch, "firefox") if os.listdir(warm_profile) else Path(warm_profile)  # noqa: PTH208
        if not profile.exists():
            shutil.copytree(warm_profile, profile, symlinks=True)
        firefox(firefox_program, geckodriver, extension, profile, installed)
        beside.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
