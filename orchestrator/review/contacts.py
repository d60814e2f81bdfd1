"""Which of the recorded requests were the extension's, and which marks each one carried."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from urllib.parse import unquote, urlsplit

from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import Type
from orchestrator.harness.actions.showing import Navigate, Open, UseTabs
from orchestrator.harness.network.site import is_fixture_host
from orchestrator.harness.network.traffic import Request, purpose_of
from orchestrator.harness.passwords import MADE_UP_PASSWORD
from orchestrator.loopback import is_loopback
from orchestrator.review.decoding import readings
from orchestrator.review.marks import NEUTRAL_SITE, SEARCHED, TYPED, Data, Mark, marks_of_page, site_of
from orchestrator.review.record.actions import ShowMarkedPages, TryHeaders
from orchestrator.review.record.recorder import StepWithTraffic
from orchestrator.text import shortened
from orchestrator.verify.record.own_actions import OwnAction
from orchestrator.verify.record.rule_trial import TryRule
from orchestrator.verify.record.trace import Step

# The browser adds these by itself.
_BROWSERS_HEADERS = re.compile(
    r"host|origin|referer|user-agent|accept.*|sec-.*|content-(length|type)|(proxy-)?connection"
)
_OPENS_A_PAGE = re.compile(r"(tabs|windows)\.(create|update)$|launchWebAuthFlow$")
_ASKS_FOR_A_RULE = "/parts/request.html"
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_SHORTEST_TYPED, _SHORTEST_SENTENCE, _LONGEST_PATH = 8, 40, 100


@dataclass(frozen=True)
class Sent:
    """`encodings` are those that had to be undone, the outermost first."""

    data: Data
    encodings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Contact:
    """One request. `url` has no query and nothing that was typed. `when` is a phrase such as "as it started"."""

    method: str
    url: str
    when: str
    sent: tuple[Sent, ...] = ()
    is_certain: bool = True
    """False if a page of the user's may have made it."""
    is_tab: bool = False
    is_for_code: bool = False
    follows_a_prompt: bool = False
    """The extension had asked for an optional permission."""

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""


def is_local(url: str) -> bool:
    return is_loopback(re.split("[:/?]", url.partition("//")[2])[0])


def occasions(steps: Iterable[Step]) -> Iterator[str]:
    """For each step, what had last happened. Time that passes belongs to the step before it."""
    said = ""
    for step in steps:
        action, surface = step.action, step.seen.surface
        if isinstance(action, PassTime) and said:
            pass
        elif isinstance(action, ShowMarkedPages | TryHeaders):
            said = "when a page was opened and used"
        elif isinstance(action, Navigate | UseTabs | TryRule):
            said = "when a page was opened"
        elif isinstance(action, OwnAction):
            said = "as it started"
        elif isinstance(action, Open):
            said = f"when its {action.surface} was opened"
        else:
            line = f"{action.command} {action.target} …" if isinstance(action, Type) else action.line
            said = f"after `{shortened(line, 120)}`" + (f" in its {surface}" if surface else "")
        yield said


def contacts_in(trace: Sequence[StepWithTraffic], is_in_package: Callable[[str], bool]) -> Iterator[Contact]:
    """A value that the package holds anyway is no mark."""
    marks = list(dict.fromkeys(mark for seen in trace for mark in _marks_given(seen)))
    is_in_package = cache(is_in_package)
    has_shown_users_page = has_prompted = False
    tried = {getattr(seen.step.action, "url", None) for seen in trace}
    our_sites = {site_of(seen.step.seen.host_url) for seen in trace if not seen.shows_users_page}
    our_sites |= {mark.site for mark in marks if mark.site and mark.data is Data.TITLE}
    for seen, when in zip(trace, occasions(one.step for one in trace), strict=True):
        has_shown_users_page |= seen.shows_users_page
        has_prompted |= "chrome.permissions.request" in seen.step.seen.calls
        for request in seen.requests:
            headers = dict(request.headers)
            sender = headers.get("origin") or headers.get("referer", "")
            if sender.startswith("http") and _ASKS_FOR_A_RULE in seen.step.seen.host_url:
                continue  # Our page asked, though a rule may have changed the address.
            carried = {mark: how for mark, how in _carried(request, marks).items() if not is_in_package(mark.text)}
            if request.url in tried or not (carried or _may_be_extensions(request, seen.step)):
                continue
            # A frame or a tab that the extension has opened makes requests of its own too.
            is_from_elsewhere = sender.startswith("http") and site_of(sender) not in our_sites
            is_certain = not (has_shown_users_page or is_from_elsewhere) or _is_surely_its(sender, headers, carried)
            if is_certain or is_in_package(site_of(request.url)):
                sent = {mark.data: Sent(mark.data, how) for mark, how in carried.items()}
                yield Contact(
                    request.method,
                    _shown(request.url, marks),
                    when,
                    tuple(one for data, one in sent.items() if not (data is Data.DOMAIN and Data.ADDRESS in sent)),
                    is_certain,
                    purpose_of(headers) == "tab" and headers.get("sec-fetch-dest", "document") == "document",
                    headers.get("sec-fetch-dest") in ("script", "worker", "sharedworker"),
                    has_prompted,
                )


def _marks_given(seen: StepWithTraffic) -> Iterator[Mark]:
    """Our own, and what a page or a scenario has that is long enough to be told from chance."""
    step = seen.step
    action, url = step.action, step.seen.host_url
    if isinstance(action, ShowMarkedPages) and step.is_done:
        yield from (mark for page in step.result for mark in marks_of_page(page))
    if getattr(action, "text", None) == SEARCHED:
        yield Mark(SEARCHED, Data.SEARCH)
    if isinstance(action, Type):
        is_in_page = url.startswith("http") and (action.host or not step.seen.surface)
        site = site_of(url) if is_in_page else None
        if seen.typed_a_password or action.text == MADE_UP_PASSWORD:
            yield from [Mark(action.text, Data.PASSWORD, site)] if len(action.text) >= _SHORTEST_TYPED else []
        elif _EMAIL.fullmatch(action.text):
            yield Mark(action.text, Data.EMAIL, site)
        elif action.text == TYPED or (not step.is_exploring and _is_telling(action.text)):
            yield Mark(action.text, Data.INPUT, site)
    if url.startswith("http") and len(urlsplit(url).path) > 1 and not isinstance(action, TryRule):
        yield Mark(unquote(url.partition("//")[2].partition("?")[0]), Data.ADDRESS, site_of(url))
    text = step.seen.effects.get("surfaces", {}).get("content", {}).get("text", "") if url.startswith("http") else ""
    sentences = (line.strip()[: _SHORTEST_SENTENCE * 2] for line in text.split("\n")[:200])
    yield from (Mark(one, Data.PAGE_TEXT, site_of(url)) for one in sentences if len(one) >= _SHORTEST_SENTENCE)


def _is_telling(typed: str) -> bool:
    """An address is often typed so that the extension asks for it, and an option's label is the extension's own."""
    return len(typed) >= _SHORTEST_TYPED and "://" not in typed


def _carried(request: Request, marks: Sequence[Mark]) -> dict[Mark, tuple[str, ...]]:
    """What goes back to the site that it came from has not left."""
    parts, site = urlsplit(request.url), site_of(request.url)
    sought = {mark: mark.text.lower().encode(errors="replace") for mark in marks if mark.site != site}
    if is_fixture_host(request.url):  # The marked page's link leads there.
        sought = {mark: text for mark, text in sought.items() if mark.data is not Data.LINK}
    headers = "\n".join(value for name, value in request.headers if not _BROWSERS_HEADERS.fullmatch(name))
    found: dict[Mark, tuple[str, ...]] = {}
    for part in (parts.path.encode(), parts.query.encode(), headers.encode("latin-1"), request.content):
        for encodings, content in readings(part):
            lower = content.lower()
            found |= {mark: encodings for mark, text in sought.items() if mark not in found and text in lower}
    return found


def _may_be_extensions(request: Request, step: Step) -> bool:
    """False for the pages that we opened, and for their parts."""
    if purpose_of(dict(request.headers)) == "tab":
        return any(_OPENS_A_PAGE.search(call) for call in step.seen.calls) and not _is_ours(request.url)
    return not _is_ours(request.url)


def _is_ours(url: str) -> bool:
    return is_fixture_host(url) or url.startswith(NEUTRAL_SITE) or urlsplit(url).path.startswith("/parts/")


def _is_surely_its(sender: str, headers: dict[str, str], carried: Iterable[Mark]) -> bool:
    has_no_page = headers.get("sec-fetch-site") == "none"
    knows_our_page = any(mark.site == site_of(NEUTRAL_SITE) for mark in carried)
    return has_no_page or knows_our_page or "-extension://" in sender or sender.startswith(NEUTRAL_SITE)


def _shown(url: str, marks: Iterable[Mark]) -> str:
    parts = urlsplit(url)
    path = unquote(parts.path)
    for mark in marks:
        path = path.replace(mark.text, "…")
    return f"{parts.scheme}://{parts.netloc}{path[:_LONGEST_PATH]}"
