"""The pages and sites to go to: surfaces, packaged pages, fixtures, and sites that the extension names."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from engines.base import file_of
from manifest_adapters.code import Code
from manifest_adapters.content_scripts import ContentScript
from manifest_adapters.shapes import as_object, strings_at, strings_in
from manifest_adapters.surfaces import declared_surfaces, permissions
from orchestrator.build.kinds import PAGES
from orchestrator.build.links.markup import read_page
from orchestrator.build.links.urls import target_of
from orchestrator.build.package import Build
from orchestrator.harness.actions.lifecycle import Suspend
from orchestrator.harness.actions.showing import Navigate, Open
from orchestrator.harness.network.site import GENERIC, HOME, fixture_pages, is_fixture_host
from orchestrator.harness.visits import Visits
from orchestrator.verify.explore.moves import AFTER_THE_OTHERS, AGAIN, FIRST, Move, Place

_NOT_FOR_USERS = re.compile(r"(^|/)(node_modules|tests?|docs?|vendor|third[-_]?party)/|offscreen|sandbox", re.I)
_OPENED_FOR_A_PURPOSE = re.compile(rb"\.devtools\b|location\.(search|hash)|[sS]earchParams|\bopener\b|\bparent\.")
_SITES_NAMED = 3
_URL_FILTER = re.compile(r'"urlFilter"\s*:\s*"([^"\\]+)"')
# An address that a tab's is compared with: at once, through a constant, or in a query.
_COMPARED_ADDRESS = (
    r"""(?:startsWith\(|includes\(|===?|(?:const|let|var) \w+ =|url:\s*\[)\s*"""
    r"""["'`](https://[\w.-]+(?:/[\w./-]*)?)\*?["'`]"""
)


def surface_moves(surfaces: Sequence[str], sites: Sequence[Navigate]) -> Iterator[Move]:
    for name in surfaces:
        opening = Open(name)
        yield Move(opening, (), Place(page=opening))
        # What the other moves have stored may bring more controls.
        yield Move((opening, "stopped"), (Suspend(), opening), round=AGAIN + AFTER_THE_OTHERS)
        if name in ("popup", "side-panel"):
            yield from (Move((opening, site), (), Place(site, opening), FIRST + 1) for site in sites)


def packaged_pages(build: Build) -> list[str]:
    """Those with a script that are no surface, nor the background or a sandbox."""
    manifest = build.manifest
    hidden = (
        as_object(manifest.get("background")).get("page"),
        *strings_in(as_object(manifest.get("sandbox")).get("pages")),
    )
    others = {file_of(page) for page in (*declared_surfaces(manifest).values(), *hidden) if isinstance(page, str)}
    pages = [name for name in build.compiled.files if name.endswith(PAGES) and name not in others]
    return [
        page
        for page in pages
        if not _NOT_FOR_USERS.search(page) and (code := _code_of(build, page)) and b".devtools." not in code
    ]


def is_opened_for_a_purpose(build: Build, page: str) -> bool:
    """It reads its address or its opener, so it may well fail when it is opened bare."""
    return _OPENED_FOR_A_PURPOSE.search(_code_of(build, page)) is not None


def _code_of(build: Build, page: str) -> bytes:
    linked = (target_of(link.url, page) for link in build.files.blobs[page].fact(read_page).links)
    code = Code.of(build.files)
    return b"\n".join(build.files[path] for path in code.reached_from(filter(None, linked)).paths)


def host_moves(visits: Visits) -> Iterator[Move]:
    yield from (Move(url, (), Place(Navigate(url)), AFTER_THE_OTHERS) for url in visits.urls[:-1])
    for name in fixture_pages():
        if name != GENERIC and any(script.js and script.runs_on(HOME + name) for script in visits.scripts):
            yield Move(name, (), Place(Navigate(name)), AFTER_THE_OTHERS * (name != "strict"))


def named_sites(build: Build, visits: Visits) -> list[Navigate]:
    """Where the extension can see the tab's address, and may act only there. Its content scripts have their own."""
    manifest, code = build.manifest, Code.of(build.files)
    if visits.scripts_run or not code.has(r"\.url\b|PageStateMatcher"):
        return []
    patterns = strings_in(manifest.get("host_permissions"))
    urls = [ContentScript(matches=(pattern,)).example_url() for pattern in patterns]
    if urls or permissions(manifest) & {"tabs", "activeTab"}:
        urls = [*sorted(code.captures(_COMPARED_ADDRESS)), *urls]
    sites = (url for url in dict.fromkeys(urls) if url and "." in urlsplit(url).netloc and not is_fixture_host(url))
    return [Navigate(url) for url in sites if not re.match(r"https?://(127\.|localhost|\[)", url)][:_SITES_NAMED]


def sites_of_rules(build: Build) -> list[Navigate]:
    """An address for each of the first request rules, when a script listens for their matches."""
    if not Code.of(build.files).mentioning("onRuleMatchedDebug", "getMatchedRules"):
        return []
    urls = []
    for _, path in strings_at(build.manifest, "declarative_net_request.rule_resources.[].path"):
        rules = build.files.get(file_of(path), b"").decode(errors="replace")
        for written in _URL_FILTER.findall(rules)[:_SITES_NAMED]:
            address = re.sub(r"^\|*(https?://)?|\*|\|$", "", written).replace("^", "/")
            urls.append(
                f"https://{address}" if re.match(r"[\w-]+\.[\w.-]+(/|$)", address) else HOME + address.lstrip("/")
            )
    return [Navigate(url) for url in dict.fromkeys(urls)][:_SITES_NAMED]
