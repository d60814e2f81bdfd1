"""Start Chromium on a new profile that can reach only our proxy."""

import asyncio
import json
import os
import re
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.async_api import BrowserContext, Error, Playwright, async_playwright

from engines import discover, posix
from engines.base import WINDOW_SIZE, Launch
from engines.channel import listening, temporary_folder
from engines.chromium.loading import preset_settings
from engines.chromium.pipe import Pipe
from engines.errors import LaunchFailed

DOWNLOADS = "downloads"
PROFILE = "profile"
LAUNCH_SECONDS = 60
_START_SCRIPT = Path(__file__).with_name("start.sh")
_SANDBOX_DENIED = re.compile("No usable sandbox|SUID sandbox helper binary|Failed to move to new namespace")
_SANDBOX_REMEDY = (
    "its sandbox is not allowed here. On Ubuntu 23.10 and later, install Google Chrome, which AppArmor allows, or run "
    "`sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`. Elsewhere, allow unprivileged user namespaces."
)
# Without it Chromium keeps no manifest warnings, and disables an extension that reloads itself.
_DEVELOPER_MODE = {"ui": {"developer_mode": True}}

# Chromium heeds only the last --disable-features, so ours replaces Playwright's and has to cover its needs too.
_FEATURES_OFF = (
    # These would change what a test sees: where an http URL leads, and whether early input arrives.
    "HttpsUpgrades",
    "HttpsFirstBalancedModeAutoEnable",
    "PaintHolding",
    "DestroyProfileOnBrowserClose",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "ThirdPartyStoragePartitioning",
    # Chromium's own traffic.
    "AimEnabled",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PreconnectToSearch",
    # Parts of the window that are web pages, loaded ahead of a use that never comes: a third of a start's work.
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "PreloadTopChromeWebUI",
    # Each visit to the same site would set up a new frame, and all that draws it.
    "RenderDocument",
    # A process that is started ahead of each need: one in two is never used.
    "SpareRendererForSitePerProcess",
)


Launched = tuple[Path, BrowserContext, Pipe]


class NoSandbox(LaunchFailed):
    pass


@dataclass(frozen=True)
class Launcher:
    """`groups` is the folder in which a starting Chromium announces itself to the reaper."""

    playwright: Playwright
    launch: Launch
    scratch: Path
    groups: Path


def running_drivers() -> set[int]:
    """The process ids of our Playwright drivers, which Playwright does not tell."""
    found = set()
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if "run-driver" in child.cmdline():
                found.add(child.pid)
    return found


async def _start_with(variables: dict[str, str]) -> Playwright:
    """Playwright gives its driver our own environment, and takes no other."""
    added = {name: value for name, value in variables.items() if name not in os.environ}
    os.environ.update(added)
    try:
        return await async_playwright().start()
    finally:
        for name in added:
            del os.environ[name]


async def start_driver(browser_output: Path | None) -> Playwright:
    """With the cache, Node compiles the driver only once. Only the driver sees what Chromium prints."""
    variables = {"NODE_COMPILE_CACHE": str(discover.cache_dir() / "node")}
    if browser_output:
        variables |= {"DEBUG": "pw:browser", "DEBUG_FILE": str(browser_output)}
    starting = asyncio.create_task(_start_with(variables))
    try:
        return await asyncio.shield(starting)
    except asyncio.CancelledError:
        # A driver cut off while it starts would run until we exit, which for the terminal may be hours.
        with suppress(Exception):
            await (await starting).stop()
        raise
    except Exception as error:  # Playwright raises a bare Exception when its driver exits.
        raise LaunchFailed(f"Playwright's driver did not start: {error}. Run the command again.") from error


async def launch_first_working(launcher: Launcher, keyed_id: str | None) -> Launched:
    """Ubuntu's AppArmor allows the sandbox to one path only, so a copy that is denied it makes way for the next."""
    launch, scratch = launcher.launch, launcher.scratch
    first = discover.find("chromium", launch.env)
    is_chosen = launch.env.get(discover.PROGRAMS["chromium"].variable)
    others = [] if is_chosen else discover.candidates("chromium", launch.env)[1:]
    denied: dict[Path, NoSandbox] = {}
    for program in (first, *(other for other in others if not discover.is_snap(other))):
        extensions = {**_DEVELOPER_MODE, "settings": preset_settings(scratch, keyed_id)}
        downloads = {"default_directory": str(scratch / DOWNLOADS), "prompt_for_download": False}
        make_profile(scratch, {"download": downloads, "extensions": extensions})
        try:
            launched = await launch_on_profile(launcher, program)
        except NoSandbox as error:
            denied[program] = error
            shutil.rmtree(scratch / PROFILE)
        else:
            with suppress(OSError):
                if denied:
                    discover.remember_broken("chromium", list(denied))
            return launched
    raise denied[first]


async def launch_on_profile(launcher: Launcher, program: Path) -> Launched:
    pipe = Pipe()
    with listening(launcher.scratch) as server:
        opening = asyncio.create_task(pipe.open_with_driver(server))
        try:
            return program, await _start_through_playwright(launcher, program, server.getsockname()), pipe
        except BaseException:
            pipe.close()
            raise
        finally:
            opening.cancel()
            await asyncio.wait([opening])


async def _start_through_playwright(launcher: Launcher, program: Path, socket_path: str) -> BrowserContext:
    launch, scratch = launcher.launch, launcher.scratch
    try:
        return await launcher.playwright.chromium.launch_persistent_context(
            scratch / PROFILE,
            executable_path=_START_SCRIPT,
            headless=not launch.headed,
            chromium_sandbox=not posix.is_root(),
            ignore_default_args=["--disable-extensions"],
            args=[
                "--enable-unsafe-extension-debugging",
                f"--disable-features={','.join(_FEATURES_OFF)}",
                # Debian's launcher loads every extension that is installed for the whole system.
                "--load-extension=",
                # The window's own animations, which a popup waits for. A page's are untouched.
                "--animation-duration-scale=0",
                *proxy_flags(launch),
                *([f"--accept-lang={launch.locale}"] if launch.locale else []),
                *(["--force-dark-mode", "--blink-settings=preferredColorScheme=0"] * (launch.color_scheme == "dark")),
                "--window-size={},{}".format(*WINDOW_SIZE),
            ],
            env={
                **launch.env,
                **({"LANGUAGE": "en_US"} if launch.locale else {}),
                "ORCHESTRATOR_GROUPS": str(launcher.groups),
                "ORCHESTRATOR_PROGRAM": str(program),
                "ORCHESTRATOR_PYTHON": sys.executable,
                "ORCHESTRATOR_SOCKET": socket_path,
                "TMPDIR": temporary_folder(scratch),
                "PATH": _path_without_desktop_tools(launch, scratch),
            },
            downloads_path=scratch / DOWNLOADS,
            artifacts_dir=scratch / "artifacts",
            no_viewport=True,
            handle_sigint=False,
            timeout=LAUNCH_SECONDS * 1000,
        )
    except Error as error:
        if _SANDBOX_DENIED.search(error.message) or "sandbox" in error.message.lower().partition("<launching>")[0]:
            raise NoSandbox(f"Chromium ({program}) did not start: {_SANDBOX_REMEDY}") from error
        raise LaunchFailed(f"Chromium ({program}) did not start: {_reason(error)}") from error


def make_profile(scratch: Path, extra: dict[str, object]) -> Path:
    profile = scratch / PROFILE
    (profile / "Default").mkdir(parents=True)
    preferences = {"extensions": _DEVELOPER_MODE, **extra}
    (profile / "Default" / "Preferences").write_text(json.dumps(preferences))
    return profile


def proxy_flags(launch: Launch) -> list[str]:
    # Only this name resolves, so an extension that sets a proxy of its own reaches nothing, loopback included.
    proxy = f"proxy.invalid:{launch.proxy_port}"
    return [
        f"--proxy-server=http://{proxy}",
        "--proxy-bypass-list=<-loopback>",
        f"--host-resolver-rules=MAP proxy.invalid 127.0.0.1:{launch.proxy_port}, MAP * ~NOTFOUND",
        f"--ignore-certificate-errors-spki-list={launch.proxy_key_digest()}",
        "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--disable-quic",
    ]


def _path_without_desktop_tools(launch: Launch, scratch: Path) -> str:
    """Each uninstall would edit the user's desktop menu and icons, and a link or a download could start a program."""
    shutil.rmtree(scratch / "bin", ignore_errors=True)
    (scratch / "bin").mkdir()
    for tool in ("xdg-desktop-menu", "xdg-icon-resource", "xdg-open", "xdg-email"):
        (scratch / "bin" / tool).symlink_to(shutil.which("true") or "/usr/bin/true")
    return os.pathsep.join([str(scratch / "bin"), launch.env.get("PATH", os.defpath)])


def _reason(error: Error) -> str:

    printed = [line.partition("[err] ")[2] for line in error.message.splitlines() if "[err] " in line]
    return f"{printed[-1] if printed else error.message.splitlines()[0]}. Run `orchestrator doctor`."
