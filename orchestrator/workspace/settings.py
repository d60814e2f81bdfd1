"""Settings: a flag, then an ORCHESTRATOR_* variable, then orchestrator.toml, then the default."""

import difflib
import math
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from engines.families import Family
from orchestrator.browsers import BROWSERS, Browser, EngineChoice
from orchestrator.errors import UsageError

SETTINGS_FILE = "orchestrator.toml"
VARIABLE_PREFIX = "ORCHESTRATOR_"
PATTERN_LISTS = ("exclude", "include")
SUITE_KEYS = ("scenarios", "baseline", "har", "pages", "routes")
_SIZE_LIMIT = 1_000_000

Surface = Literal["popup", "options", "side-panel", "devtools", "newtab", "history", "bookmarks"]
CheckLevel = Literal["error", "warning", "off"]
OPENABLE = ("content", *get_args(Surface))

# A cloned project must not be able to run a program or open the network.
_NEVER_IN_A_FILE = ("chromium", "firefox", "geckodriver", "node", "cache", "online", "allow_host", "allow_hosts")
_WORDS = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Output:
    """What a project's own build wrote for one family. `folder` is a copy if a later command wrote over `name`."""

    project: Path
    family: Family
    folder: Path
    name: str
    manifest: str = "manifest.json"
    is_in_place: bool = False
    """Whether the build wrote among the sources, so that `folder` is no finished package."""


@dataclass(frozen=True)
class Settings:
    engine: EngineChoice = "both"
    adapt: bool | None = None
    disable_rules: tuple[str, ...] = ()
    open: tuple[str, ...] = OPENABLE
    strict: bool = False
    settle: float = 3.0
    suspend: bool = False
    explore: bool = False
    budget: float = 30.0
    ignore_errors: tuple[str, ...] = ()
    checks: Mapping[str, CheckLevel] = field(default_factory=dict, hash=False)
    idle_timeout: float = 1800.0
    debounce: float = 0.15
    debounce_burst: float = 0.5
    known_browsers: tuple[Browser, ...] = BROWSERS
    """Those that `engine` chooses from."""
    built: tuple[Output, ...] = ()
    """What `--build` has just made."""
    renewed_references: dict[Path, bool] | None = field(default=None, compare=False)
    """With `--update-screenshots`: gains each reference that the run has met, and whether it was written."""

    @property
    def browsers(self) -> tuple[Browser, ...]:
        return tuple(browser for browser in self.known_browsers if self.engine in ("both", browser.family))

    @property
    def families(self) -> tuple[Family, ...]:
        return tuple(dict.fromkeys(browser.family for browser in self.browsers))


def load_settings(workspace: Path, env: Mapping[str, str], **flags: object) -> Settings:
    given = {name: (value, SETTINGS_FILE) for name, value in _read_file(workspace / SETTINGS_FILE).items()}
    for name in _READERS:
        if value := env.get(variable := VARIABLE_PREFIX + name.upper()):
            given[name] = (value, variable)
        if flags.get(name) is not None:
            given[name] = (flags[name], f"--{name}")
    values = {}
    for name, (written, origin) in given.items():
        try:
            values[name] = _READERS[name](written)
        except ValueError as error:
            where = f"{name} in {origin}" if origin == SETTINGS_FILE else origin
            raise UsageError("bad-setting", f"{where} must be {error}, not {written!r}.") from None
    return Settings(**values)


def read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    if path.stat().st_size > _SIZE_LIMIT:
        raise UsageError("limit-exceeded", f"{SETTINGS_FILE} is larger than the limit of 1 MB.")
    try:
        text = path.read_text("utf-8-sig")
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise UsageError("bad-setting", f"{SETTINGS_FILE} is not UTF-8 text: save it as UTF-8.") from None
    except RecursionError:
        raise UsageError("bad-setting", f"{SETTINGS_FILE} nests its values too deeply to be read.") from None
    except tomllib.TOMLDecodeError as error:
        # Quoted with escapes, since the cause may be a character that cannot be seen, such as a no-break space.
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1][:100] if place else ""
        shown = f": {line!r}" if line else ""
        raise UsageError("bad-setting", f"{SETTINGS_FILE} cannot be read: {error}{shown}.") from None
    except OSError as error:
        raise UsageError("bad-setting", f"{SETTINGS_FILE} cannot be read: {error}.") from None


def pattern_lists(table: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
    """`exclude` and `include`. People also write a path as `./name`, or with backslashes."""
    lists = {}
    for key in filter(table.__contains__, PATTERN_LISTS):
        try:
            written = _patterns(table[key])
        except ValueError as error:
            raise UsageError("bad-setting", f"{key} in {SETTINGS_FILE} must be {error}, not {table[key]!r}.") from None
        slashed = (re.sub(r"\\(?=\w|\*\*|\*\.|$)", "/", line.strip()) for line in written)
        lists[key] = tuple(re.sub(r"^(!?)\./", r"\1/", line) for line in slashed)
    return lists


def is_setting(key: str) -> bool:
    return key.replace("-", "_") in (*_READERS, *PATTERN_LISTS, *SUITE_KEYS)


def _read_file(path: Path) -> dict[str, Any]:
    """`[build]`, `exclude` and `include` are read where the project is built, and the suite where it is run."""
    whole = read_toml(path)
    pattern_lists(whole)
    read_elsewhere = ("build", *PATTERN_LISTS, *SUITE_KEYS)
    table = {name.replace("-", "_"): value for name, value in whole.items() if name not in read_elsewhere}
    for name in table.keys() - _READERS.keys():
        if name in _NEVER_IN_A_FILE:
            reason = "a project's files can neither name a program nor open the network; use a flag or a variable"
        else:
            names = [*_READERS, *PATTERN_LISTS, *SUITE_KEYS]
            close = difflib.get_close_matches(name, names, n=1)
            reason = f"did you mean {close[0]}" if close else f"the settings are {', '.join(names)}"
        raise UsageError("bad-setting", f"{SETTINGS_FILE} cannot set {name!r}: {reason}.")
    return table


def _engine(value: object) -> str:
    if str(value).strip().lower() not in get_args(EngineChoice):
        raise ValueError("chromium, firefox or both")
    return str(value).strip().lower()


def _switch(value: object) -> bool:
    if (word := str(value).strip().lower()) not in _WORDS:
        raise ValueError("true or false")
    return _WORDS[word]


def _seconds(value: object) -> float:
    try:
        seconds = float(str(value))
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise ValueError("a number of seconds, 0 or more")
    return seconds


def _surfaces(value: object) -> tuple[str, ...]:
    listed = value if isinstance(value, list) else str(value).split(",")
    names = tuple(filter(None, (str(name).strip().lower() for name in listed)))
    if not names or not set(names) <= set(OPENABLE):
        raise ValueError(f"one or more of {', '.join(OPENABLE)}")
    return names


def _rules(value: object) -> tuple[str, ...]:
    # Imported here, so that only those who use the setting pay for loading the adapter.
    from manifest_adapters.adapt import RULE_NAMES

    listed = value if isinstance(value, list) else str(value).split(",")
    names = tuple(filter(None, (str(name).strip().lower() for name in listed)))
    for name in names:
        if name not in RULE_NAMES:
            close = difflib.get_close_matches(name, RULE_NAMES, n=1)
            advice = f"for {name}, did you mean {close[0]}?" if close else ", ".join(RULE_NAMES)
            raise ValueError(f"names of the adapter's rules ({advice})")
    return names


def _patterns(value: object) -> tuple[str, ...]:
    patterns = value.splitlines() if isinstance(value, str) else value
    if not isinstance(patterns, list) or not all(isinstance(pattern, str) and pattern for pattern in patterns):
        raise ValueError("a list of patterns, none empty")
    return tuple(patterns)


def _levels(value: object) -> dict[str, str]:
    """A table, or in a variable `quota=off,stuck=error`."""
    pairs = [part.partition("=")[::2] for part in value.split(",")] if isinstance(value, str) else None
    table = dict(pairs) if pairs else value
    if not isinstance(table, dict) or any(
        str(one).strip().lower() not in get_args(CheckLevel) for one in table.values()
    ):
        raise ValueError('a table that sets checks to "error", "warning" or "off"')
    return {name.strip().lower().replace("_", "-"): level.strip().lower() for name, level in table.items()}


_READERS: dict[str, Callable[[object], Any]] = {
    "engine": _engine,
    "adapt": _switch,
    "disable_rules": _rules,
    "open": _surfaces,
    "strict": _switch,
    "settle": _seconds,
    "suspend": _switch,
    "explore": _switch,
    "budget": _seconds,
    "ignore_errors": _patterns,
    "checks": _levels,
    "idle_timeout": _seconds,
    "debounce": _seconds,
    "debounce_burst": _seconds,
}
