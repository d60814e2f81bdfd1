"""Start Firefox ourselves, then attach Selenium.

A Firefox that geckodriver starts ends whenever one of its processes does, and outlives a killed parent.
"""

import asyncio
import re
import shutil
import subprocess
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engines import discover
from engines.base import WINDOW_SIZE, Launch
from engines.disk import has_room
from engines.errors import EngineError, LaunchFailed, Stalled
from engines.firefox import profile as profiles
from engines.firefox.marionette import Marionette
from engines.log import Log
from engines.scratch import Scratch

DOWNLOADS = "downloads"
LAUNCH_SECONDS = 60
_FIREFOX_LOG, _DRIVER_LOG, _PORT_FILE = "firefox.log", "geckodriver.log", "MarionetteActivePort"


@dataclass(frozen=True)
class Running:
    scratch: Scratch
    process: subprocess.Popen[bytes]
    marionette: Marionette
    driver: subprocess.Popen[bytes]
    log: Log
    programs: tuple[Path, Path]
    """Firefox and geckodriver."""
    launch: Launch

    async def start_again(self) -> "Running":
        """On the same profile, once this Firefox, which has been asked to quit, has ended."""
        self.marionette.close()
        try:
            await asyncio.to_thread(self.process.wait, LAUNCH_SECONDS)
        except subprocess.TimeoutExpired:
            raise Stalled("Firefox did not quit.") from None
        for process in (self.process, self.driver):
            self.scratch.end_group(process.pid)
            process.wait()
        self.log.copy_output()
        for stale in (_FIREFOX_LOG, _DRIVER_LOG, f"profile/{_PORT_FILE}"):
            (self.scratch.folder / stale).unlink(missing_ok=True)
        return await _run_in(self.scratch, *self.programs, self.launch, self.log)

    async def close(self) -> None:
        self.log.copy_output()
        await asyncio.to_thread(self.scratch.close)
        self.marionette.close()


async def launch_firefox(launch: Launch) -> Running:
    program = discover.find("firefox", launch.env)
    geckodriver = discover.find("geckodriver", launch.env)
    warm = profiles.warm_profile_for(program)
    # A cache that cannot be written, or a damaged profile in it, costs time and nothing else.
    with suppress(OSError):
        await _make_warm_profile(program, geckodriver, launch, warm)
    if warm.is_dir():
        try:
            running = await _start(program, geckodriver, launch, warm)
        except (LaunchFailed, OSError):
            pass
        else:
            if not profiles.was_made_by_another(running.scratch.folder / "profile"):
                return running
            await running.close()
        shutil.rmtree(warm, ignore_errors=True)
    return await _start(program, geckodriver, launch, None)


async def _make_warm_profile(program: Path, geckodriver: Path, launch: Launch, warm: Path) -> None:
    if warm.is_dir():
        return
    from filelock import AsyncFileLock

    warm.parent.mkdir(parents=True, exist_ok=True)
    if not has_room(warm.parent):
        return
    async with AsyncFileLock(warm.with_suffix(".lock")):
        if warm.is_dir():
            return
        running = await _start(program, geckodriver, launch, None)
        try:
            with suppress(EngineError):
                await running.marionette.run("warm-up.js", seconds=LAUNCH_SECONDS)
            with suppress(subprocess.TimeoutExpired):
                status = await asyncio.to_thread(running.process.wait, LAUNCH_SECONDS)
                if status == 0 and has_room(running.scratch.folder):
                    profiles.keep_warm(running.scratch.folder / "profile", warm)
        finally:
            await running.close()


async def _start(program: Path, geckodriver: Path, launch: Launch, warm: Path | None) -> Running:
    def prepare(profile: Path) -> None:
        proxy = profiles.proxy_preferences(launch.proxy_port)
        downloads = profile.parent / DOWNLOADS
        downloads.mkdir()
        # Always given, since the warm profile keeps the preferences of the start that made it.
        tracing = {profiles.TRACES_SELECTORS: launch.traces_selectors}
        profiles.prepare(profile, warm, {**proxy, **tracing, "browser.download.dir": str(downloads)})

    return await start_firefox(program, geckodriver, launch, prepare)


async def start_firefox(program: Path, geckodriver: Path, launch: Launch, prepare: Callable[[Path], None]) -> Running:
    shared_log = Log(launch.env, "firefox")
    scratch = Scratch()
    try:
        prepare(scratch.folder / "profile")
        return await _run_in(scratch, program, geckodriver, launch, shared_log)
    except BaseException:
        scratch.close()
        raise


async def _run_in(scratch: Scratch, program: Path, geckodriver: Path, launch: Launch, shared_log: Log) -> Running:
    marionette = None
    try:
        profile, log = scratch.folder / "profile", scratch.folder / _FIREFOX_LOG
        shared_log.follow(log)
        env = {
            **discover.firefox_environment(launch.env),
            "TMPDIR": str(scratch.folder),
            "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1",
            "MOZ_CRASHREPORTER_DISABLE": "1",
            # Or a profile from a later version would hold it at a dialog that nobody can answer.
            "MOZ_ALLOW_DOWNGRADE": "1",
            "MOZ_HEADLESS_WIDTH": str(WINDOW_SIZE[0]),
            "MOZ_HEADLESS_HEIGHT": str(WINDOW_SIZE[1]),
        }
        flags = [
            "--marionette",
            "--remote-allow-system-access",
            "--no-remote",
            *([] if launch.headed else ["--headless"]),
        ]
        firefox = _spawn(scratch, [program, *flags, "--profile", profile], env, log)
        marionette = Marionette(firefox, scratch.folder)
        port = await _await_port(firefox, program, log, lambda: (profile / _PORT_FILE).read_text())

        log = scratch.folder / _DRIVER_LOG
        shared_log.follow(log)
        flags = ["--connect-existing", "--marionette-port", port, "--host", "127.0.0.1", "--port", "0"]
        driver = _spawn(scratch, [geckodriver, *flags], env, log)
        listening = await _await_port(driver, geckodriver, log, lambda: _listening_port(log))
        try:
            await marionette.connect(driver, int(listening), LAUNCH_SECONDS)
        except EngineError as error:
            raise LaunchFailed(f"Firefox ({program}) started but cannot be driven: {error}") from error
        return Running(scratch, firefox, marionette, driver, shared_log, (program, geckodriver), launch)
    except BaseException:
        shared_log.copy_output()
        if marionette:
            marionette.close()
        raise


def _spawn(scratch: Scratch, command: list[str | Path], env: dict[str, str], log: Path) -> subprocess.Popen[bytes]:
    try:
        return scratch.spawn(command, env, log)
    except OSError as error:
        raise LaunchFailed(f"{command[0]} cannot be run: {error.strerror}. Run `orchestrator doctor`.") from error


def _listening_port(log: Path) -> str:
    found = re.search(r"Listening on \S+:(\d+)\n", log.read_text(errors="replace"))
    return found[1] if found else ""


async def _await_port(process: subprocess.Popen[bytes], program: Path, log: Path, read: Callable[[], str]) -> str:
    with suppress(TimeoutError):
        async with asyncio.timeout(LAUNCH_SECONDS):
            while process.poll() is None:
                with suppress(FileNotFoundError):
                    if port := read().strip():
                        return port
                await asyncio.sleep(0.01)
    printed = " ".join(log.read_text(errors="replace").strip().splitlines()[-3:]) or "it printed nothing"
    raise LaunchFailed(f"{program} did not start: {printed.rstrip('.')}. Run `orchestrator doctor`.")
