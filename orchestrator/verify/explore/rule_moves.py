"""A move for each static request rule, on an address that it should match."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from engines.base import file_of
from manifest_adapters.shapes import as_list, as_object, strings_in
from orchestrator.build.package import Build
from orchestrator.harness.network.site import FIXTURE_HOST, HOME
from orchestrator.text import counted
from orchestrator.verify.explore.moves import FIRST, Move
from orchestrator.verify.record.rule_trial import TryRule
from orchestrator.verify.result import NotReached

_MOST_RULES, _RULES_IN_A_ROUND = 60, 10
# Those that `fixtures/pages/parts/request.js` can ask for.
_TYPES = ("xmlhttprequest", "main_frame", "image", "script", "stylesheet", "sub_frame")
_PLAIN_CONDITIONS = {"urlFilter", "regexFilter", "resourceTypes", "requestDomains", "isUrlFilterCaseSensitive"}
_HOST = re.compile(r"[\w-]+(\.[\w-]+)+")
# Each part of a regular expression, and a text that it matches. The address is checked against the whole afterwards.
_EXAMPLES = {
    r"^\^|\$$": "",
    r"(\([^()]*\)|\[[^]]*]|\\.|\.)[*?]\??": "",
    r"\\d\+?|\[0-9]\+?": "1",
    r"\\w\+?|\[[^]]*]\+?|(?<!\\)\.\+": "a",
    r"\((?:\?:)?([^()|]*)[^()]*\)": r"\1",
    r"(?<=\w)\?|\\(?=\W)": "",
}


def rule_moves(build: Build) -> tuple[list[Move], list[NotReached]]:
    """Also what got no move."""
    resources = as_list(as_object(build.manifest.get("declarative_net_request")).get("rule_resources"))
    files = {file_of(str(one.get("path"))): bool(one.get("enabled")) for one in map(as_object, resources)}
    rules = [(file, rule) for file, is_on in files.items() if is_on for rule in _rules_in(build, file)]
    may_allow = any(str(as_object(rule.get("action")).get("type")).startswith("allow") for _, rule in rules)
    is_all_there_is = not may_allow and not build.manifest.get("background")
    # Spread over all the lists, when there are too many.
    chosen = rules[:: -(-len(rules) // _MOST_RULES) or 1]
    trials = [(file, rule, _trial_of(file, rule, is_all_there_is)) for file, rule in chosen]
    moves = [
        Move(one, (one,), round=FIRST + min(at // _RULES_IN_A_ROUND, 2)) for at, (*_, one) in enumerate(trials) if one
    ]
    missed = [NotReached(f"The rules in {file}", "They are not enabled.") for file, is_on in files.items() if not is_on]
    no_address = "We could not make a request that matches it."
    missed += [NotReached(f"The rule {rule.get('id')} in {file}", no_address) for file, rule, one in trials if not one]
    if more := len(rules) - len(chosen):
        missed.append(NotReached(counted(more, "more request rule"), f"At most {_MOST_RULES} rules are tried."))
    return moves, missed


def _rules_in(build: Build, file: str) -> list[Mapping[str, Any]]:
    with suppress(ValueError, KeyError):  # The browser has its own words for a file that cannot be read.
        return list(map(as_object, as_list(json.loads(build.files[file]))))
    return []


def _trial_of(file: str, rule: Mapping[str, Any], is_all_there_is: bool) -> TryRule | None:
    condition, action = as_object(rule.get("condition")), as_object(rule.get("action")).get("type")
    wanted = strings_in(condition.get("resourceTypes")) or [one for one in _TYPES if one != "main_frame"]
    types = [one for one in _TYPES if one in wanted and one not in strings_in(condition.get("excludedResourceTypes"))]
    if not (types and (url := _address_for(condition))):
        return None
    sites = strings_in(condition.get("initiatorDomains") or condition.get("domains"))
    must_stop = is_all_there_is and action == "block" and condition.keys() <= _PLAIN_CONDITIONS
    return TryRule(file, str(rule.get("id")), url, types[0], f"https://{sites[0]}/" if sites else HOME, must_stop)


def _address_for(condition: Mapping[str, Any]) -> str | None:
    domains = strings_in(condition.get("requestDomains"))
    if isinstance(pattern := condition.get("regexFilter"), str):
        text = pattern
        for part, example in _EXAMPLES.items():
            text = re.sub(part, example, text)
        with suppress(re.error):
            return url if (url := _completed(text, domains)) and re.search(pattern, url) else None
        return None
    written = str(condition.get("urlFilter", ""))
    text = re.sub(r"^\*://(\*\.)?", "https://", written.strip("|")).replace("://*/", f"://{FIXTURE_HOST}/")
    text = text.replace("^", "/").replace("*", "")
    url = _completed(text, domains)
    return None if url and written.startswith("||") and not url.startswith(f"https://{text}") else url


def _completed(text: str, domains: tuple[str, ...]) -> str | None:
    """An address that holds the text."""
    scheme, host, path = re.fullmatch(r"(https?://)?([^/?]*)(.*)", text, re.DOTALL).groups()  # type: ignore[union-attr]
    if not _HOST.fullmatch(host) or (domains and not host.endswith(domains)):
        if scheme and host:
            return None
        host, path = domains[0] if domains else FIXTURE_HOST, host + path
    url = f"{scheme or 'https://'}{host.lower()}/{path.removeprefix('/')}"
    return url if re.fullmatch(r"[\w.:/?&=%~+,;@-]+", url, re.ASCII) else None
