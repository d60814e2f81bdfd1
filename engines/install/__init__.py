"""Gets the programs that are missing or cannot run."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from engines import discover, firefox_versions
from engines.discover import PROGRAMS, SYSTEM_SETUP, Program
from engines.errors import SetupFailed
from engines.install import downloads
from engines.install.apt import Apt
from engines.install.child import Progress
from engines.install.staging import locked

__all__ = ["install", "install_current_firefox"]


def install(names: Sequence[str], env: Mapping[str, str], *, system: bool, progress: Progress) -> None:
    """Leaves `find` a working copy of each program. One failure does not stop the others from being tried."""
    if unknown := set(names).difference(PROGRAMS):
        raise ValueError(f"unknown programs: {sorted(unknown)}")
    wanted = [name for name in PROGRAMS if name in names]
    for name in wanted:
        if env.get(PROGRAMS[name].variable):
            # No download can mend a wrong setting, so it is refused before any starts.
            discover.find(name, env)
    apt = Apt(env, progress) if system and discover.which("apt-get", env) else None
    failures = []
    for name in wanted:
        try:
            if discover.asks_for_version(name, env):
                _install_firefox_version(env, apt, progress)
            elif discover.status(name, env).problem:
                with locked(discover.cache_prefix(name), progress):
                    _mend(name, env, apt, progress)
        except SetupFailed as failure:
            failures.append(str(failure))
    if failures:
        raise SetupFailed(" ".join(failures))


def install_current_firefox(progress: Progress) -> Path:
    """conda-forge's Firefox in our cache, whether or not the system has one."""
    env = {key: value for key, value in os.environ.items() if key != PROGRAMS["firefox"].variable}
    with locked(discover.cache_prefix("firefox"), progress):
        try:
            _download("firefox", env, progress)
        except SetupFailed as failure:
            raise SetupFailed(f"The current Firefox could not be set up ({failure}): check the network.") from failure
    path = discover.cached("firefox")
    if path is None:
        raise SetupFailed("conda-forge's Firefox package has no firefox program: set ORCHESTRATOR_FIREFOX instead.")
    state = discover.probe("firefox", path, env)
    if state.problem:
        raise SetupFailed(f"{state.problem}: {_advice(state.remedy)}.")
    return path


def _install_firefox_version(env: Mapping[str, str], apt: Apt | None, progress: Progress) -> None:
    asked = firefox_versions.tidy(env[firefox_versions.VARIABLE])
    if asked is None:
        raise SetupFailed(f"{firefox_versions.VARIABLE} must be {firefox_versions.FORMS}.")
    prefix = discover.firefox_prefix(asked)

    def probe() -> discover.ToolStatus:
        return discover.probe("firefox", discover.firefox_in(prefix), env)

    with locked(prefix, progress, f"Firefox {asked}"):
        state = probe()
        if asked in firefox_versions.MOVING or (state.problem and not _lacks_library(state)):
            try:
                downloads.from_conda_forge("firefox", prefix, env, progress, firefox_versions.pattern(asked))
            except SetupFailed as failure:
                raise SetupFailed(
                    f"Firefox {asked} could not be set up ({failure}): check the version and the network."
                ) from failure
            state = probe()
        if apt and _lacks_library(state):
            apt.install_libraries("firefox")
            state = probe()
    if state.problem:
        advice = f"run `{SYSTEM_SETUP} --firefox-version {asked}`" if _lacks_library(state) else "try another version"
        raise SetupFailed(f"Firefox {asked} could not be set up ({state.problem}): {advice}.")
    progress(f"Firefox {state.version} is ready at {state.path}")


def _mend(name: Program, env: Mapping[str, str], apt: Apt | None, progress: Progress) -> None:
    # Another setup may have finished while this one waited for the lock.
    if _settle_on_working_copy(name, env, progress):
        return
    reasons = []
    for attempt in _attempts(name, env, apt, progress):
        try:
            attempt()
        except SetupFailed as failure:
            progress(f"That failed: {failure}")
            reasons.append(str(failure))
        if _settle_on_working_copy(name, env, progress):
            return
    raise SetupFailed(_explain(name, env, reasons, tried_apt=apt is not None))


def _attempts(
    name: Program, env: Mapping[str, str], apt: Apt | None, progress: Progress
) -> Iterator[Callable[[], None]]:
    """The ways to a working copy, best first. Each is chosen after the one before has been tried."""
    if not env.get(PROGRAMS[name].variable):
        if apt and name in ("chromium", "firefox"):
            yield partial(apt.install_browser, name)
        yield partial(_download, name, env, progress)
        if name == "geckodriver" and downloads.autoinstaller_fits():
            yield partial(downloads.geckodriver_from_autoinstaller, env, progress)
    if apt and name in ("chromium", "firefox") and _lacks_library(_best_hope(name, env)):
        yield partial(apt.install_libraries, name)


def _download(name: Program, env: Mapping[str, str], progress: Progress) -> None:
    if ours := discover.cached(name):
        state = discover.probe(name, ours, env)
        # A second download would lack the same library.
        if not state.problem or _lacks_library(state):
            return
    if name == "chromium":
        downloads.chromium_from_playwright(env, progress)
    else:
        downloads.from_conda_forge("nodejs" if name == "node" else name, discover.cache_prefix(name), env, progress)


def _settle_on_working_copy(name: Program, env: Mapping[str, str], progress: Progress) -> bool:
    chosen = env.get(PROGRAMS[name].variable)
    broken: list[Path] = []
    for path in [discover.find(name, env)] if chosen else discover.candidates(name, env):
        state = discover.probe(name, path, env)
        if not state.problem:
            if broken:
                discover.remember_broken(name, broken)
            progress(f"{PROGRAMS[name].title} {state.version} is ready at {path}")
            return True
        broken.append(path)
    return False


def _best_hope(name: Program, env: Mapping[str, str]) -> discover.ToolStatus:
    ours = None if env.get(PROGRAMS[name].variable) else discover.cached(name)
    return discover.probe(name, ours, env) if ours else discover.status(name, env)


def _lacks_library(state: discover.ToolStatus) -> bool:
    return discover.NEEDS_LIBRARY in (state.problem or "")


def _explain(name: Program, env: Mapping[str, str], reasons: list[str], *, tried_apt: bool) -> str:
    traits = PROGRAMS[name]
    state = _best_hope(name, env)
    if state.path and state.problem:
        reasons = [*reasons, state.problem]
    if env.get(traits.variable) or _lacks_library(state):
        advice = "install that library" if tried_apt and _lacks_library(state) else _advice(state.remedy)
    elif name == "chromium" and not tried_apt:
        advice = f"run `{SYSTEM_SETUP}` to get it from apt, or install it yourself and set {traits.variable}"
    else:
        advice = f"check the network and try again, or install it yourself and set {traits.variable}"
    return f"{traits.title} could not be set up ({'; '.join(reasons) or state.problem}): {advice}."


def _advice(remedy: str | None) -> str:
    return f"run `{remedy}`" if remedy and not remedy.startswith("install ") else str(remedy)
