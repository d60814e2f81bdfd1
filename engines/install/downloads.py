"""The places that a program can be downloaded from, each into a staged folder."""

import platform
import sys
from collections.abc import Mapping
from pathlib import Path

from engines import discover
from engines.errors import MissingProgram, SetupFailed
from engines.install.child import Progress, run_installer
from engines.install.staging import staged

# -P keeps modules in the user's folder from shadowing the installers.
PYTHON = (sys.executable, "-P")


def from_conda_forge(spec: str, prefix: Path, env: Mapping[str, str], progress: Progress, versions: str = "") -> None:
    """`versions` is a regular expression that the package's version must fit."""
    progress(f"Downloading {spec} from conda-forge into {prefix}")
    script = Path(__file__).with_name("conda_child.py")
    with staged(prefix) as stage:
        run_installer("conda-forge", [*PYTHON, script, spec, stage, prefix, versions], env, progress)


def chromium_from_playwright(env: Mapping[str, str], progress: Progress) -> None:
    prefix = discover.cache_prefix("chromium")
    progress(f"Downloading Playwright's Chromium into {prefix}")
    with staged(prefix) as stage:
        command = [*PYTHON, "-m", "playwright", "install", "--no-shell", "chromium"]
        run_installer("playwright install", command, {**env, "PLAYWRIGHT_BROWSERS_PATH": str(stage)}, progress)


def autoinstaller_fits() -> bool:
    """It downloads the x86-64 build whatever the processor."""
    return platform.machine() == "x86_64"


def geckodriver_from_autoinstaller(env: Mapping[str, str], progress: Progress) -> None:
    progress("Trying geckodriver-autoinstaller, whose download has no checksum")
    try:
        firefox = discover.find("firefox", env)
    except MissingProgram as error:
        raise SetupFailed("geckodriver-autoinstaller needs Firefox") from error
    with staged(discover.cache_prefix("geckodriver")) as stage:
        scratch = stage.parent
        # It insists on a program called firefox on PATH, and with cwd=True it stays out of site-packages.
        (scratch / "firefox").symlink_to(firefox)
        command = [*PYTHON, "-c", "import geckodriver_autoinstaller as g; g.install(cwd=True)"]
        search_path = ":".join(filter(None, [str(scratch), env.get("PATH")]))
        run_installer("geckodriver-autoinstaller", command, {**env, "PATH": search_path}, progress, cwd=scratch)
        driver = next(scratch.glob("*/geckodriver"), None)
        if driver is None or discover.probe("geckodriver", driver, env).problem:
            raise SetupFailed("geckodriver-autoinstaller gave no geckodriver that runs")
        (stage / "bin").mkdir()
        driver.rename(stage / "bin" / "geckodriver")
