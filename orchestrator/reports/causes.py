"""Which remarks have one cause. This only decides what shares a row of a report: no verdict rests on it."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import unquote, urlsplit

from orchestrator.browsers import Browser
from orchestrator.notes import Note
from orchestrator.policy_messages import remote_script_blocked, without_policy
from orchestrator.reports.remarks import Kind

K = TypeVar("K", bound=Hashable)

_OWN_ORIGIN = re.compile(r"(?:chrome|moz)-extension://[\w-]+/")
_UNCAUGHT = re.compile(r"^Uncaught (\(in promise\) )?")
# Chromium says this of a module too when only a file that it imports is missing.
_SCRIPT_TAG_FAILED = re.compile(r"^The script (.+) did not load\.$")
_FILE_FAILED = re.compile(
    r"^Loading failed for the (?:<script>|module) with source “(.+)”"
    r"|^Failed to load resource: net::ERR_FILE_NOT_FOUND \((.+)\)$"
    r"|The script at '(.+)' failed to load"
    r"|importScripts cannot load (.+?): "
    r"|dynamically imported module: (\S+)"
    r"|The worker's script (.+) did not load"
)
_WORKER_FAILED = re.compile(r"^Service worker registration failed|^An unknown error occurred when fetching the script")
_NOT_DEFINED = re.compile(r"ReferenceError: ([\w$]+) is not defined")
_LIBRARIES_OF_SIGNS = {"$": {"jquery"}, "_": {"lodash", "underscore"}}
_SCRIPT_FILE = re.compile(r"\.[cm]?js$")
_REQUEST_FAILED = re.compile(
    r"Failed to fetch(?! dynamically)|NetworkError when attempting to fetch|^The remote script (\S+) did not load"
)
_URL = re.compile(r"\b(?:http|ws)s?://\S*[^\s.,]")
# The browsers point at different parts of one expression. Further apart, it is other code on a minified line.
_COLUMNS_APART = 120
_MOST_PAIRED_ON_A_LINE = 50


@dataclass(frozen=True)
class Sighting:
    """A remark, with the browser that it is about."""

    browser: Browser
    kind: Kind
    note: Note


@dataclass(frozen=True)
class Cause:
    """`file` did not load. `is_network` marks the requests that got no answer."""

    sightings: Sequence[Sighting]
    file: str | None = None
    is_network: bool = False


def causes_of(sightings: Sequence[Sighting]) -> Iterator[Cause]:
    network = [one for one in sightings if _is_about_the_network(one)]
    if network:
        yield Cause(network, is_network=True)
    others = [one for one in sightings if not _is_about_the_network(one)]
    file_of = _files_that_failed(others)
    by_file = _grouped(others, file_of.get)
    unexplained = by_file.pop(None, [])
    yield from (Cause(group, file) for file, group in by_file.items())
    same_words = list(_grouped(unexplained, _words_and_place).values())
    yield from map(Cause, _paired_by_place(_with_placeless_joined(same_words)))


def plain_words(note: Note) -> str:
    """Its message without what each browser adds by itself."""
    return without_policy(_OWN_ORIGIN.sub("", _UNCAUGHT.sub("", note.message)))


def says_only_that_a_request_failed(note: Note) -> bool:
    return _REQUEST_FAILED.search(note.message) is not None


def requests_named(note: Note) -> list[str]:
    failed = _REQUEST_FAILED.search(note.message)
    return _URL.findall(note.doubt or (failed and failed[1]) or "")


def _is_about_the_network(one: Sighting) -> bool:
    """A doubt that `--route` would settle, or a failed request that was only logged."""
    if one.kind == "unjudged":
        return "--route" in (one.note.doubt or "")
    return one.kind == "warning" and not one.note.kind and says_only_that_a_request_failed(one.note)


def _files_that_failed(sightings: Sequence[Sighting]) -> dict[Sighting, str]:
    """For each remark about a file that did not load, that file."""
    reported = [one for one in sightings if one.kind in ("error", "unjudged", "warning") and not one.note.kind]
    named = {one: file for one in reported if (file := _file_named(_FILE_FAILED, one.note))}
    blocked = {one: url.partition("?")[0] for one in reported if (url := remote_script_blocked(one.note.message))}
    named |= blocked
    missing = set(named.values())
    imported_by = {one.note.file: file for one, file in named.items()}
    scripts_in = {
        origin: {named[one] for one in group if _SCRIPT_FILE.search(named[one])}
        for origin, group in _grouped(named, lambda one: one.note.origin).items()
    }
    tags = {one: file for one in reported if (file := _file_named(_SCRIPT_TAG_FAILED, one.note))}
    in_tags = set(tags.values())
    found = dict(named)
    for one in reported:
        imports = scripts_in.get(one.note.origin, set()) - in_tags
        if script := tags.get(one):
            only_import = next(iter(imports)) if len(imports) == 1 else None
            found[one] = script if script in missing else imported_by.get(script) or only_import or script
        elif _WORKER_FAILED.search(one.note.message) and len(imports) == 1:
            [found[one]] = imports
        elif library := _library_with_the_name(one, blocked):
            found[one] = library
    return found


def lacks_a_name(note: Note) -> bool:
    return _NOT_DEFINED.search(note.message) is not None


def _library_with_the_name(one: Sighting, blocked: dict[Sighting, str]) -> str | None:
    """`Chart` is not defined, in a page whose chart.min.js was blocked."""
    if not (found := _NOT_DEFINED.search(one.note.message)):
        return None
    names = _LIBRARIES_OF_SIGNS.get(found[1], {found[1].lower()})
    in_its_page = (url for other, url in blocked.items() if other.note.origin == one.note.origin)
    return next((url for url in in_its_page if names & set(re.split(r"\W", urlsplit(url).path.lower()))), None)


def _file_named(pattern: re.Pattern[str], note: Note) -> str | None:
    if not (found := pattern.search(note.message)):
        return None
    return unquote(_OWN_ORIGIN.sub("", next(filter(None, found.groups()))).partition("?")[0])


def _level(one: Sighting) -> tuple[str, str | None]:
    return "error" if one.kind == "unjudged" else one.kind, one.note.kind


def _words_and_place(one: Sighting) -> Hashable:
    """A line that several pages share is one place."""
    note = one.note
    if _WORKER_FAILED.search(note.message):
        return _WORKER_FAILED
    return _level(one), plain_words(note), note.location, None if note.line else note.origin


def _with_placeless_joined(groups: list[list[Sighting]]) -> list[list[Sighting]]:
    """One browser often gives no line for a rejection, where the other does."""
    placed = {
        (_level(one), plain_words(one.note), one.note.origin): group
        for group in reversed(groups)
        for one in group
        if one.note.line
    }
    kept = []
    for group in groups:
        first = group[0]
        host = None if first.note.line else placed.get((_level(first), plain_words(first.note), first.note.origin))
        if host and host is not group and _browsers(host).isdisjoint(_browsers(group)):
            host += group
        else:
            kept.append(group)
    return kept


def _paired_by_place(groups: list[list[Sighting]]) -> list[list[Sighting]]:
    """What one browser says at a place goes with what another says there. One browser's two errors stay apart."""
    kept = []
    at_place: dict[Hashable, list[list[Sighting]]] = {}
    for group in groups:
        first = group[0]
        place = _level(first), first.note.location, None if first.note.line else first.note.origin
        earlier = at_place.setdefault(place, []) if first.note.file else []
        near = [
            other
            for other in earlier[:_MOST_PAIRED_ON_A_LINE]
            if _distance(other[0].note, first.note) <= _COLUMNS_APART and _browsers(other).isdisjoint(_browsers(group))
        ]
        if near:
            min(near, key=lambda other: _distance(other[0].note, first.note)).extend(group)
        else:
            earlier.append(group)
            kept.append(group)
    return kept


def _distance(one: Note, other: Note) -> int:
    return abs(one.column - other.column) if one.column and other.column else 0


def _browsers(group: Iterable[Sighting]) -> set[Browser]:
    return {one.browser for one in group}


def _grouped(sightings: Iterable[Sighting], key: Callable[[Sighting], K]) -> dict[K, list[Sighting]]:
    groups: dict[K, list[Sighting]] = {}
    for one in sightings:
        groups.setdefault(key(one), []).append(one)
    return groups
