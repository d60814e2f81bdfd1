"""Finds the programs that the engines launch, and says whether each can run."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import platformdirs

from engines import firefox_versions, posix
from engines.errors import MissingProgram
from engines.families import FAMILIES, Family
from engines.oldest import too_old

Program = Literal["chromium", "firefox", "geckodriver", "node"]

SETUP = "orchestrator setup"
SYSTEM_SETUP = "orchestrator setup --system"
NEEDS_LIBRARY = "needs the library"
VERSION_TIMEOUT = 20.0
APPLICATIONS = Path("/Applications")
# The one Chromium whose sandbox Ubuntu's AppArmor allows.
GOOGLE_CHROME = Path("/opt/google/chrome/chrome")


@dataclass(frozen=True)
class ToolStatus:
    name: Program
    path: Path | None
    version: str | None
    problem: str | None
    remedy: str | None


@dataclass(frozen=True)
class Traits:
    title: str
    variable: str
    commands: tuple[str, ...]
    version_pattern: str
    mac_apps: tuple[str, ...] = ()


PROGRAMS: Mapping[Program, Traits] = {
    "chromium": Traits(
        "Chromium",
        "ORCHESTRATOR_CHROMIUM",
        ("chromium", "chromium-browser", "google-chrome-stable", "google-chrome"),
        r" (\d+\.\d+\.\d+\.\d+)",
        ("Chromium.app/Contents/MacOS/Chromium", "Google Chrome.app/Contents/MacOS/Google Chrome"),
    ),
    "firefox": Traits(
        "Firefox",
        "ORCHESTRATOR_FIREFOX",
        ("firefox", "firefox-esr"),
        r"Firefox (\d[\w.]*)",
        ("Firefox.app/Contents/MacOS/firefox", "Firefox Developer Edition.app/Contents/MacOS/firefox"),
    ),
    "geckodriver": Traits("geckodriver", "ORCHESTRATOR_GECKODRIVER", ("geckodriver",), r"geckodriver (\d[\w.]*)"),
    "node": Traits("Node.js", "ORCHESTRATOR_NODE", ("node", "nodejs"), r"(?m)^v(\d[\w.]*)"),
}

NEEDED_FOR: Mapping[Family, tuple[Program, ...]] = {"chromium": ("chromium",), "firefox": ("firefox", "geckodriver")}

_PLAYWRIGHT_LAYOUTS = ("chrome-linux*/chrome", "chrome-mac*/*.app/Contents/MacOS/*")
_CONDA_FIREFOX_LAYOUTS = ("FirefoxApp/firefox", "FirefoxApp/Contents/MacOS/firefox")
_MISSING_LIBRARY = re.compile(r"([\w.+-]+\.so[\d.]*): cannot open shared object file")


def cache_dir() -> Path:
    chosen = os.environ.get("ORCHESTRATOR_CACHE")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_cache_path("extension-orchestrator")


def cache_prefix(name: Program) -> Path:
    """The folder that holds our own copy of a program."""
    return cache_dir() / "programs" / name


def cached(name: Program) -> Path | None:
    prefix = cache_prefix(name)
    if name == "chromium":
        return next(_playwright_downloads(prefix), None)
    program = prefix / "bin" / name
    return _unwrapped(program) if _is_executable(program) else None


def firefox_prefix(asked: str) -> Path:
    """The folder of the Firefox that `setup --firefox-version` got for this word."""
    return cache_dir() / "programs" / "firefox-versions" / asked


def firefox_in(prefix: Path) -> Path:
    return _unwrapped(prefix / "bin" / "firefox")


def firefox_releases() -> dict[str, Path]:
    """Each release that `setup --firefox-version` got, and its folder."""
    records = sorted(firefox_prefix("").glob("[!.]*/conda-meta/firefox-[0-9]*.json"))
    return {record.name.split("-")[1]: record.parent.parent for record in records}


def asks_for_version(name: Program, env: Mapping[str, str]) -> bool:
    return name == "firefox" and bool(env.get(firefox_versions.VARIABLE))


def find(name: Program, env: Mapping[str, str]) -> Path:
    """The program to launch. Starts no process."""
    traits = PROGRAMS[name]
    if asks_for_version(name, env):
        found_version = _asked_firefox(env)
        if found_version.path is None:
            raise MissingProgram(f"{found_version.problem}: run `{found_version.remedy}`.")
        return found_version.path
    if chosen := env.get(traits.variable):
        program = Path(os.path.expanduser(chosen)).absolute() if os.sep in chosen else which(chosen, env)  # noqa: PTH111
        if program is None or not _is_executable(program):
            raise MissingProgram(f"{_wrong_setting(name, env)}: correct it, or run `{_remedy(name, env)}`.")
        return _unwrapped(program)
    if found := candidates(name, env):
        return found[0]
    raise MissingProgram(f"{traits.title} was not found: run `{_remedy(name, env)}`, or set {traits.variable}.")


def candidates(name: Program, env: Mapping[str, str]) -> list[Path]:
    """Every copy on this machine, the best first."""
    found = [_unwrapped(path) for path in _system_copies(name, env)]
    if ours := cached(name):
        found.append(ours)
    broken = _read_broken(name)
    return sorted(dict.fromkeys(found), key=lambda path: (is_snap(path), _fingerprint(path) in broken))


def remember_broken(name: Program, paths: list[Path]) -> None:
    """Makes `find`, which cannot try them itself, put these copies last until they change."""
    record = cache_prefix(name).with_suffix(".broken")
    record.parent.mkdir(parents=True, exist_ok=True)
    record.write_bytes(b"\n".join(map(_fingerprint, paths)))


def which(command: str, env: Mapping[str, str]) -> Path | None:
    return next(_on_path(command, env), None)


def survey(env: Mapping[str, str]) -> list[ToolStatus]:
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(len(PROGRAMS)) as pool:
        return list(pool.map(lambda name: status(name, env), PROGRAMS))


def status(name: Program, env: Mapping[str, str]) -> ToolStatus:
    """How the copy that `find` picks is doing."""
    try:
        return probe(name, find(name, env), env)
    except MissingProgram:
        if asks_for_version(name, env):
            return _asked_firefox(env)
        traits = PROGRAMS[name]
        problem = _wrong_setting(name, env) if env.get(traits.variable) else f"{traits.title} was not found"
        return ToolStatus(name, None, None, problem, _remedy(name, env))


def probe(name: Program, path: Path, env: Mapping[str, str]) -> ToolStatus:
    """Asks one copy for its version, which also makes a browser load its libraries."""
    traits = PROGRAMS[name]

    def failing(problem: str, remedy: str | None = None) -> ToolStatus:
        return ToolStatus(name, path, None, f"{path} {problem}", remedy or _remedy(name, env))

    if is_snap(path) and not env.get(traits.variable):
        return failing("is a snap, which cannot read profiles and builds outside its confinement")
    try:
        answer = _ask_version(path, firefox_environment(env) if name == "firefox" else env)
    except subprocess.TimeoutExpired:
        return failing(f"did not tell its version within {VERSION_TIMEOUT:g} s")
    except OSError as error:
        return failing(f"cannot be started ({error.strerror})")
    if answer.returncode == 0:
        if version := re.search(traits.version_pattern, answer.stdout):
            if name in FAMILIES and (problem := too_old(name, version[1])):
                return failing(problem)
            return ToolStatus(name, path, version[1], None, None)
        return failing(f"does not call itself {traits.title}")
    if library := _MISSING_LIBRARY.search(answer.stderr):
        mended_by_apt = name in ("chromium", "firefox") and which("apt-get", env)
        remedy = SYSTEM_SETUP if mended_by_apt else f"install the system package that provides {library[1]}"
        return failing(f"{NEEDS_LIBRARY} {library[1]}", remedy)
    last_words = answer.stderr.strip().rpartition("\n")[2].rstrip(".") or f"exit status {answer.returncode}"
    return failing(f"does not run ({last_words})")


def firefox_environment(env: Mapping[str, str]) -> dict[str, str]:
    """Firefox will not run as root where one of these belongs to another user, as HOME does in a GitHub container."""
    own = dict(env)
    for name in ("HOME", "XDG_RUNTIME_DIR", "XAUTHORITY") if posix.is_root() else ():
        with suppress(KeyError, OSError):
            if Path(own[name]).stat().st_uid != 0:
                del own[name]
    return {"HOME": str(posix.home_of_root()), **own} if posix.is_root() else own


def _asked_firefox(env: Mapping[str, str]) -> ToolStatus:
    """Where the version that was asked for is. No other is ever used instead."""
    variable, path_variable = firefox_versions.VARIABLE, PROGRAMS["firefox"].variable

    def missing(problem: str, remedy: str) -> ToolStatus:
        return ToolStatus("firefox", None, None, problem, remedy)

    asked = firefox_versions.tidy(env[variable])
    if asked is None:
        return missing(f"{variable} must be {firefox_versions.FORMS}, not {env[variable]!r}", f"unset {variable}")
    if env.get(path_variable):
        return missing(f"{variable} and {path_variable} each choose a Firefox", f"unset {path_variable}")
    releases = {} if asked in firefox_versions.MOVING else firefox_releases()
    fitting = [releases[one] for one in firefox_versions.newest_first(releases) if firefox_versions.matches(asked, one)]
    if program := next(filter(_is_executable, map(firefox_in, [firefox_prefix(asked), *fitting])), None):
        return ToolStatus("firefox", program, None, None, None)
    return missing(f"Firefox {asked} has not been set up", f"{SETUP} --firefox-version {asked}")


def _ask_version(path: Path, env: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    with subprocess.Popen(
        [path, "--version"],
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
        **posix.OWN_GROUP,
    ) as process:
        try:
            stdout, stderr = process.communicate(timeout=VERSION_TIMEOUT)
        except BaseException:
            # The whole group, since a wrapper script has the real program as its child.
            posix.kill_group(process.pid)
            raise
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def _wrong_setting(name: Program, env: Mapping[str, str]) -> str:
    variable = PROGRAMS[name].variable
    fault = "an executable file" if os.sep in env[variable] else "a program on PATH"
    return f"{variable} names {env[variable]}, which is not {fault}"


def _remedy(name: Program, env: Mapping[str, str]) -> str:
    variable = PROGRAMS[name].variable
    if env.get(variable):
        return f"unset {variable}"
    if name == "node":
        return f"{SETUP} --node"
    return SYSTEM_SETUP if name == "chromium" and which("apt-get", env) else SETUP


def _system_copies(name: Program, env: Mapping[str, str]) -> Iterator[Path]:
    traits = PROGRAMS[name]
    for command in traits.commands:
        yield from _on_path(command, env)
    home = Path(env["HOME"]) if env.get("HOME") else None
    if sys.platform == "darwin":
        folders = [APPLICATIONS, *([home / "Applications"] if home else [])]
        yield from filter(_is_executable, (folder / app for app in traits.mac_apps for folder in folders))
    if name == "chromium":
        yield from filter(_is_executable, [GOOGLE_CHROME])
        if Path(env.get("PLAYWRIGHT_BROWSERS_PATH", "")).is_absolute():
            yield from _playwright_downloads(Path(env["PLAYWRIGHT_BROWSERS_PATH"]))
        elif home:
            caches = "Library/Caches" if sys.platform == "darwin" else env.get("XDG_CACHE_HOME") or ".cache"
            yield from _playwright_downloads(home / caches / "ms-playwright")


def _on_path(command: str, env: Mapping[str, str]) -> Iterator[Path]:
    for folder in map(Path, env.get("PATH", "").split(os.pathsep)):
        # A relative entry would let the folder being judged supply the program.
        if folder.is_absolute() and _is_executable(folder / command):
            yield folder / command


def _playwright_downloads(folder: Path) -> Iterator[Path]:
    """Finished downloads of the full browser, newest first. The headless shell cannot load extensions."""
    finished = [marker.parent for marker in folder.glob("chromium-[0-9]*/INSTALLATION_COMPLETE")]
    for download in sorted(finished, key=lambda path: (len(path.name), path.name), reverse=True):
        for layout in _PLAYWRIGHT_LAYOUTS:
            yield from filter(_is_executable, download.glob(layout))


def _unwrapped(program: Path) -> Path:
    """conda's bin/firefox is a script without `exec`: launching it would give us the shell's pid."""
    real = program.resolve()
    if real.name != "firefox":
        return program
    return next(filter(_is_executable, (real.parent / layout for layout in _CONDA_FIREFOX_LAYOUTS)), program)


def _is_executable(path: Path) -> bool:
    return os.access(path, os.X_OK) and path.is_file()


def is_snap(program: Path) -> bool:
    """Ubuntu's firefox and chromium-browser are scripts that start a snap, or ask for one to be installed."""
    if program.resolve().name == "snap":
        return True
    try:
        with program.open("rb") as file:
            head = file.read(4096)
    except OSError:
        return False
    return head.startswith(b"#!") and b"/snap/bin/" in head


def _fingerprint(program: Path) -> bytes:
    return os.fsencode(f"{program.stat().st_mtime_ns} {program}")


def _read_broken(name: Program) -> list[bytes]:
    try:
        return cache_prefix(name).with_suffix(".broken").read_bytes().splitlines()
    except OSError:
        return []
