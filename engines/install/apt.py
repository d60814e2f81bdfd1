"""System packages, for `setup --system` only."""

import subprocess
from collections.abc import Mapping

from engines import posix
from engines.discover import Program, which
from engines.errors import SetupFailed
from engines.install.child import Progress, run_installer
from engines.install.downloads import PYTHON

BROWSER_PACKAGES = {"chromium": "chromium", "firefox": "firefox-esr"}
# Debian 13 and Ubuntu 24.04 renamed the first two.
FIREFOX_LIBRARIES = "libgtk-3-0t64 | libgtk-3-0, libasound2t64 | libasound2, libx11-xcb1"


class Apt:
    def __init__(self, env: Mapping[str, str], progress: Progress) -> None:
        self._env = env
        self._progress = progress
        self._updated = False

    def install_browser(self, name: Program) -> None:
        package = BROWSER_PACKAGES[name]
        self._update()
        if not self._is_real_package(package):
            raise SetupFailed(f"apt has no {package} package")
        self._apt_get("install", "--no-install-recommends", package)

    def install_libraries(self, name: Program) -> None:
        if name == "firefox":
            self._update()
            self._apt_get("satisfy", "--no-install-recommends", FIREFOX_LIBRARIES)
        else:
            self._progress("Installing Chromium's libraries with `playwright install-deps`, which runs apt as root")
            command = [*PYTHON, "-m", "playwright", "install-deps", "chromium"]
            run_installer("playwright install-deps", command, self._env, self._progress, system=True)

    def _update(self) -> None:
        if self._updated:
            return
        self._updated = True
        try:
            self._apt_get("update")
        except SetupFailed as failure:
            # One dead third-party source fails the update while the lists that we need are fine.
            self._progress(f"Going on with the package lists as they are ({failure})")

    def _is_real_package(self, package: str) -> bool:
        """On Ubuntu, chromium is only another name for a package that installs the snap."""
        apt_cache = which("apt-cache", self._env)
        if apt_cache is None:
            return False
        shown = subprocess.run([apt_cache, "show", package], env=self._env, capture_output=True, check=False)
        return f"Package: {package}".encode() in shown.stdout.splitlines()

    def _apt_get(self, *arguments: str) -> None:
        sudo = [] if posix.is_root() else ["sudo"]
        if sudo and not which("sudo", self._env):
            raise SetupFailed("apt needs root, and there is no sudo")
        self._progress(f"Running {' '.join([*sudo, 'apt-get', *arguments])}")
        # Through env, because sudo drops the caller's variables.
        unattended = ["/usr/bin/env", "DEBIAN_FRONTEND=noninteractive"]
        command = [*sudo, *unattended, "apt-get", "--yes", "-o", "DPkg::Lock::Timeout=300", *arguments]
        run_installer(f"apt-get {arguments[0]}", command, self._env, self._progress, system=True)
