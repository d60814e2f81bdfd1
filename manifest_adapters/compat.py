"""Why an extension would not find an API in a browser, from the table that tools/compat_table.py writes."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property
from importlib.resources import files as package_files
from typing import Any, Literal

from manifest_adapters.adapt import RULES
from manifest_adapters.draft import StandIn
from manifest_adapters.permission_names import CHROMIUM_ONLY_APIS
from manifest_adapters.records import FAMILY_TITLES, Family, Manifest
from manifest_adapters.shapes import select, strings_at, strings_in
from manifest_adapters.surfaces import permissions

Cause = Literal["unsupported", "manifest-version", "permission", "content-script", "stand-in", "too-new"]
Row = dict[str, Any]

_KEY = "manifest:"
_IN_CONTENT_SCRIPTS = frozenset({"dom", "extension", "i18n", "menus", "runtime", "storage", "userScripts"})
_ON_EVERY_OBJECT = frozenset({"constructor", "hasOwnProperty", "propertyIsEnumerable", "toString", "valueOf"})
_IN_VERSION_3 = {
    "browserAction": "action",
    "contentScripts": "scripting.registerContentScripts",
    "extension.getURL": "runtime.getURL",
    "extension.lastError": "runtime.lastError",
    "pageAction": "action",
    "tabs.executeScript": "scripting.executeScript",
    "tabs.insertCSS": "scripting.insertCSS",
    "tabs.removeCSS": "scripting.removeCSS",
}


_OLDEST = {
    "chromium": ("minimum_chrome_version",),
    "firefox": ("browser_specific_settings.gecko.strict_min_version", "applications.gecko.strict_min_version"),
}


def oldest_allowed(manifest: Manifest, family: Family) -> str | None:
    return next((version for key in _OLDEST[family] for _, version in strings_at(manifest, key)), None)


@cache
def members_of(namespace: str) -> frozenset[str]:
    """The names after `chrome.NAMESPACE.` that the table has. It lacks some that only Chromium offers."""
    return frozenset(name.split(".")[1] for name in _rows() if name.startswith(f"{namespace}."))


@cache
def _stand_ins(family: Family, disabled_rules: tuple[str, ...]) -> list[StandIn]:
    return [rule for name, rule in RULES[family].items() if isinstance(rule, StandIn) and name not in disabled_rules]


@dataclass(frozen=True)
class Gap:
    """`api` is the shortest part of the name that is missing, such as ("debugger",) for debugger.attach."""

    cause: Cause
    api: tuple[str, ...]
    sentence: str


@dataclass(frozen=True)
class Support:
    """What one browser gives one extension. The manifest's browser prefixes must be resolved."""

    family: Family
    manifest: Manifest
    adapting: bool = True
    in_content_script: bool = False
    disabled_rules: tuple[str, ...] = ()

    def gap(self, names: Sequence[str]) -> Gap | None:
        """For the names after `chrome.` or `browser.`. None when nothing is known against them."""
        apis = [tuple(names[:depth]) for depth in range(1, min(len(names), 3) + 1)]
        if stood_in := next(filter(self._has_stand_in, apis), None):
            return self._out_of_reach(apis[0]) or self._ungranted(apis[0]) or self._stand_in(stood_in, apis[:2][-1])
        checks = (self._unsupported, self._out_of_reach, self._wrong_version, self._ungranted)
        gaps = (check(api) for api in apis for check in checks)
        return next(filter(None, gaps), None) or next(filter(None, map(self._too_new, apis)), None)

    def surely_has(self, names: Sequence[str]) -> bool:
        """Whether it is a namespace, function or event that is there, whatever the user grants."""
        rows = [_rows().get(".".join(names[:depth]), {}) for depth in range(1, len(names) + 1)]
        optional = strings_in(self.manifest.get("optional_permissions"))
        return self.gap(names) is None and all(
            row.get(self.family) and not row.get("value") and set(row.get("needs", ())).isdisjoint(optional)
            for row in rows
        )

    @property
    def _title(self) -> str:
        return FAMILY_TITLES[self.family]

    def _has_stand_in(self, api: tuple[str, ...]) -> bool:
        is_adapted = self.adapting and self.manifest.get("manifest_version") == 3
        return is_adapted and any(".".join(api) in one.apis for one in _stand_ins(self.family, self.disabled_rules))

    def _stand_in(self, api: tuple[str, ...], member: tuple[str, ...]) -> Gap:
        name = ".".join(member)
        if any(name in one.without for one in _stand_ins(self.family, self.disabled_rules)):
            return Gap("unsupported", member, f"{self._title} has no chrome.{name}, and nor has the stand-in.")
        sentence = f"In {self._title}, chrome.{'.'.join(api)} is provided by a stand-in, in the adapted package only."
        return Gap("stand-in", api, sentence)

    def _unsupported(self, api: tuple[str, ...]) -> Gap | None:
        name = ".".join(api)
        since = _rows().get(name, {}).get(self.family)
        # Only a list read from the browser's own schemas has a version. MDN's omits most Chromium-only APIs.
        if newest := _table().get(f"{self.family}_version"):
            if since and since > newest:
                sentence = f"{self._title} {newest} has no chrome.{name}: it comes in {self._title} {since}."
                return Gap("unsupported", api, sentence)
            is_listed = _rows().get(".".join(api[:-1]), {}).get("complete") and api[-1] not in _ON_EVERY_OBJECT
            # Pages have a `chrome` of their own, so a namespace that no list has counts only as a misspelling.
            if since is None and (is_listed or (len(api) == 1 and _suggestion(api))):
                return Gap("unsupported", api, f"{self._title} has no chrome.{name}.{_suggestion(api)}")
        return Gap("unsupported", api, f"{self._title} has no chrome.{name}.") if since is False else None

    def _too_new(self, api: tuple[str, ...]) -> Gap | None:
        name, oldest = ".".join(api), oldest_allowed(self.manifest, self.family)
        since, major = _rows().get(name, {}).get(self.family), re.match(r"\d{1,6}", oldest or "")
        if not major or isinstance(since, bool) or not since or since <= int(major[0]):
            return None
        key = _OLDEST[self.family][0].rpartition(".")[2]
        return Gap("too-new", api, f"chrome.{name} came in {self._title} {since}, and {key} allows {major[0]}.")

    def _out_of_reach(self, api: tuple[str, ...]) -> Gap | None:
        if self.in_content_script and api[0] in _rows() and api[0] not in _IN_CONTENT_SCRIPTS:
            sentence = f"Content scripts have no chrome.{api[0]}: send a message to the background, and call it there."
            return Gap("content-script", api, sentence)
        return None

    def _wrong_version(self, api: tuple[str, ...]) -> Gap | None:
        name = ".".join(api)
        only = _rows().get(name, {}).get(f"{self.family}_manifest")
        declared = self.manifest.get("manifest_version")
        if only is None or declared == only or declared not in (2, 3):
            return None
        advice = f": use chrome.{_IN_VERSION_3[name]}" if name in _IN_VERSION_3 else ""
        return Gap("manifest-version", api, f"chrome.{name} exists only in manifest_version {only}{advice}.")

    def _ungranted(self, api: tuple[str, ...]) -> Gap | None:
        name = ".".join(api)
        needs: list[str] = _rows().get(name, {}).get("needs", [])
        if not needs or any(map(self._declares, needs)):
            return None
        if wanted := [need for need in needs if not need.startswith(_KEY)]:
            return Gap("permission", api, f'chrome.{name} needs "{wanted[0]}" among the manifest\'s permissions.')
        key = needs[-1 if self.manifest.get("manifest_version") == 2 else 0].removeprefix(_KEY)
        return Gap("permission", api, f'chrome.{name} needs the key "{key}" in the manifest.')

    def _declares(self, need: str) -> bool:
        if not need.startswith(_KEY):
            return need in self._permissions
        key = need.removeprefix(_KEY)
        converts = self.adapting and "side-panel" not in self.disabled_rules
        is_adapted = converts and key == "sidebar_action" and "side_panel" in self.manifest
        return is_adapted or bool(select(self.manifest, key))

    @cached_property
    def _permissions(self) -> set[str]:
        return permissions(self.manifest)


@cache
def _suggestion(api: tuple[str, ...]) -> str:
    if ".".join(api) in _rows():
        return ""
    holder = "".join(f"{name}." for name in api[:-1])
    siblings = [name.removeprefix(holder) for name in _rows() if name.startswith(holder)]
    close = get_close_matches(api[-1][:100], siblings, n=1, cutoff=0.85)
    return f" Did you mean chrome.{holder}{close[0]}?" if close else ""


@cache
def _table() -> dict[str, Any]:
    table: dict[str, Any] = json.loads(package_files(__package__).joinpath("compat.json").read_bytes())
    return table


@cache
def _rows() -> dict[str, Row]:
    rows: dict[str, Row] = dict(_table()["apis"])
    for name, row in _chromium_only_rows():
        rows[name] = row | rows.get(name, {})
    return rows


def _chromium_only_rows() -> Iterator[tuple[str, Row]]:
    for name in CHROMIUM_ONLY_APIS:
        yield name.partition(".")[0], {"firefox": False}
        yield name, {"firefox": False, "needs": [name]}
