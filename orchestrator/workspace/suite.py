"""The test suite in orchestrator.toml, as it is written: scenarios, a baseline, recordings, pages and routes."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from orchestrator.errors import UsageError
from orchestrator.workspace.settings import SETTINGS_FILE, SUITE_KEYS, is_setting, read_toml

_ROUTE_KEYS: Mapping[str, tuple[tuple[type, ...], str]] = {
    "url": ((str,), "an address in quotes"),
    "file": ((str,), "a file's name in quotes"),
    "body": ((str,), "text in quotes"),
    "status": ((int,), "a number, such as 404"),
    "method": ((str,), 'a method in quotes, such as "POST"'),
    "headers": ((dict,), 'a table, such as { "Retry-After" = "5" }'),
    "delay": ((int, float), "a number of seconds"),
    "abort": ((bool,), "true or false"),
    "cors": ((bool,), "true or false"),
}


@dataclass(frozen=True)
class RouteEntry:
    url: str
    file: str | None = None
    body: str | None = None
    status: int = 200
    method: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float = 0.0
    abort: bool = False
    cors: bool = False


@dataclass(frozen=True)
class Suite:
    """Names count from the settings' folder. Those of `scenarios` and `har` may be patterns."""

    scenarios: tuple[str, ...] = ()
    baseline: str | None = None
    har: tuple[str, ...] = ()
    pages: Mapping[str, str] = field(default_factory=dict)
    routes: tuple[RouteEntry, ...] = ()


def read_suite(workspace: Path) -> Suite:
    """Only its form is checked. `suite_files` finds the files, for the commands that need them."""
    table = {key: value for key, value in read_toml(workspace / SETTINGS_FILE).items() if key in SUITE_KEYS}
    return Suite(
        _names("scenarios", table.get("scenarios", []), "e2e/*.txt"),
        _name("baseline", table["baseline"], "known.json") if "baseline" in table else None,
        _names("har", table.get("har", []), "e2e/sites/*.har"),
        _pages(table.get("pages", {})),
        _routes(table.get("routes", [])),
    )


def bad_setting(where: str, fault: str) -> UsageError:
    return UsageError("bad-setting", f"{where} in {SETTINGS_FILE} {fault}")


def page_label(url: str) -> str:
    return f'"{url}" under [pages]'


def route_label(number: int) -> str:
    return f"[[routes]] number {number}"


def _name(where: str, value: object, example: str) -> str:
    """People also write a path with backslashes."""
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise bad_setting(where, f'must name a file in quotes, such as "{example}", not {value!r}.')
    return value.strip().replace("\\", "/")


def _names(key: str, value: object, example: str) -> tuple[str, ...]:
    return tuple(_name(key, one, example) for one in (value if isinstance(value, list) else [value]))


def _pages(table: object) -> dict[str, str]:
    if not isinstance(table, dict):
        raise bad_setting("pages", 'must be a table: [pages], then lines such as "https://a.test/*" = "a.html".')
    for url, file in table.items():
        _refuse_misplaced(url, "[pages]")
        if isinstance(file, dict):
            raise bad_setting("[pages]", 'takes an address in quotes and a file: "https://a.test/*" = "a.html".')
    return {url: _name(page_label(url), file, "e2e/page.html") for url, file in table.items()}


def _routes(tables: object) -> tuple[RouteEntry, ...]:
    if not isinstance(tables, list) or not all(isinstance(one, dict) for one in tables):
        raise bad_setting("routes", "must be tables, each headed [[routes]] with two brackets, and each with a url.")
    return tuple(_route(table, route_label(number)) for number, table in enumerate(tables, 1))


def _route(table: dict[str, Any], where: str) -> RouteEntry:
    for key, value in table.items():
        if key not in _ROUTE_KEYS:
            _refuse_misplaced(key, "[[routes]]")
            close = difflib.get_close_matches(key.lower(), _ROUTE_KEYS, n=1)
            advice = f"did you mean {close[0]}?" if close else f"a route has {', '.join(_ROUTE_KEYS)}."
            raise bad_setting(where, f"cannot set {key!r}: {advice}")
        kinds, form = _ROUTE_KEYS[key]
        if type(value) not in kinds:
            raise bad_setting(f"{key} of {where}", f"must be {form}, not {value!r}.")
    if "url" not in table:
        raise bad_setting(where, 'needs the address to answer, such as url = "https://api.test/*".')
    headers = {name: _header_value(name, value, where) for name, value in table.get("headers", {}).items()}
    file = _name(f"file of {where}", table["file"], "e2e/items.json") if "file" in table else None
    return RouteEntry(**{**table, "file": file, "headers": headers})


def _header_value(name: str, value: object, where: str) -> str:
    if "=" in name:
        raise bad_setting(f"The header {name} of {where}", "cannot have = in its name.")
    if not isinstance(value, str | int):
        raise bad_setting(f"The header {name} of {where}", f"must be text in quotes, not {value!r}.")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _refuse_misplaced(key: str, heading: str) -> None:
    """TOML puts every line after a heading into that table."""
    if is_setting(key):
        raise bad_setting(key, f"stands under {heading}, and so belongs to it: move it above the first heading.")
