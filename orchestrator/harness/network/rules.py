"""What the user lets the browsers reach beyond the fixture pages, and the language and colours that they ask for."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal
from urllib.parse import urlsplit

from orchestrator.errors import UsageError
from orchestrator.parameters import Param

if TYPE_CHECKING:
    from orchestrator.harness.network.recordings.recording import Recording

_SHORTEST_SIDE, _LONGEST_SIDE = 100, 4000
_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}([-_][a-z]{4})?([-_]([a-z]{2}|[0-9]{3}))?", re.IGNORECASE | re.ASCII)
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+=[ -~]*", re.ASCII)
_LONGEST_DELAY = 600
PAGE_ADDRESS = "an http or https address as a browser writes it, such as https://shop.test/*"


@dataclass(frozen=True)
class Route:
    """`pattern` is for `matches_url`. The body is `file`'s, or else `body`. With no `method`, it answers any.

    With `cors` every origin may read the answer. Without, it has only the CORS headers among `headers`.
    """

    pattern: str
    file: Path | None
    method: str | None = None
    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()
    body: str = ""
    delay: float = 0.0
    abort: bool = False
    cors: bool = False

    def matches(self, url: str, method: str = "GET") -> bool:
        return self.method in (None, method) and matches_url(self.pattern, url)


def route_fault(url: str, *, has_two_bodies: bool, status: int, delay: float, headers: Iterable[str]) -> str | None:
    """What is wrong with a route as the user wrote it. Each header is NAME=VALUE."""
    faults = {
        "Give the URL to answer.": not url.strip(),
        "Give a file or a body, not both.": has_two_bodies,
        "The status must be from 200 to 599.": not 200 <= status <= 599,
        f"The delay must be from 0 to {_LONGEST_DELAY} seconds.": not 0 <= delay <= _LONGEST_DELAY,
        "A header must be NAME=VALUE, in ASCII and on one line.": not all(map(_HEADER.fullmatch, headers)),
    }
    return next((sentence for sentence, is_so in faults.items() if is_so), None)


@dataclass(frozen=True)
class SavedPage:
    """The user's HTML file, which a tab or a frame shows at each address that `pattern` matches."""

    pattern: str
    file: Path

    def is_on_site_of(self, url: str) -> bool:
        site = self.pattern.split("://", 1)[-1].partition("/")[0]
        return matches_pattern(site, urlsplit(url).netloc)


def matches_pattern(pattern: str, text: str) -> bool:
    """`*` is any text, and no other sign is special."""
    return fnmatchcase(text, pattern.replace("[", "[[]").replace("?", "[?]"))


def matches_url(pattern: str, url: str) -> bool:
    """A pattern with no scheme, query or fragment matches whatever the URL has there."""
    address = url if "#" in pattern else url.partition("#")[0]
    address = address if "?" in pattern or "#" in pattern else address.partition("?")[0]
    return matches_pattern(pattern, address if "://" in pattern else address.split("://", 1)[-1])


def url_pattern(written: str) -> str:
    """As a browser writes a URL: in lower case up to its path, which is at least `/`."""
    scheme, separator, rest = written.partition("://") if "://" in written else ("", "", written)
    host, slash, path = rest.partition("/")
    if not separator and not slash and re.match(r"about:|\*[^.]", host):
        return written
    return f"{scheme.lower()}{separator}{host.lower()}{slash or ('' if host.endswith('*') else '/')}{path}"


@dataclass(frozen=True)
class SuiteAnswers:
    """What orchestrator.toml has the browsers find on the web."""

    recordings: tuple[Path, ...] = ()
    pages: tuple[SavedPage, ...] = ()
    routes: tuple[Route, ...] = ()

    @property
    def files(self) -> list[Path]:
        return [*self.recordings, *_files_of(self.pages, self.routes)]


@dataclass(frozen=True)
class Network:
    """Every field but `suite` is from a flag. `page` is `--page FILE`, and `pages` are `--page URL=FILE`."""

    page: Path | None = None
    routes: tuple[Route, ...] = ()
    allowed_hosts: tuple[str, ...] = ()
    online: bool = False
    locale: str | None = None
    color_scheme: str | None = None
    viewport: tuple[int, int] | None = field(default=None, kw_only=True)
    har: tuple[Path, ...] = ()
    pages: tuple[SavedPage, ...] = ()
    suite: SuiteAnswers = SuiteAnswers()

    @property
    def recordings(self) -> tuple[Path, ...]:
        """The HAR files to replay. `--har` replaces the suite's, so that two recordings of a site are never mixed."""
        return self.har or self.suite.recordings

    def load_recordings(self) -> tuple["Recording", ...]:
        from orchestrator.harness.network.recordings.recording import load_recording

        return tuple(map(load_recording, self.recordings))

    @property
    def saved_pages(self) -> tuple[SavedPage, ...]:
        """`--page FILE` is every host page, so it replaces the suite's."""
        return self.pages + (() if self.page else self.suite.pages)

    @property
    def files(self) -> list[Path]:
        """Those that flags have named."""
        return [*filter(None, [self.page]), *_files_of(self.pages, self.routes), *self.har]

    def saved_page_at(self, url: str) -> SavedPage | None:
        """A flag's before the suite's, and then the one whose pattern spells out most of the address."""
        matching = (page for page in self.saved_pages if matches_url(page.pattern, url))
        return max(
            matching,
            key=lambda page: (page in self.pages, len(page.pattern.split("://", 1)[-1].replace("*", ""))),
            default=None,
        )

    def names(self, url: str) -> bool:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
        return any(fnmatchcase(name, allowed) for allowed in self.allowed_hosts for name in (host, f"{host}:{port}"))

    def updated(self, given: "Network", *, forget: bool = False) -> "Network":
        """Any route, host or `online` replaces all the earlier ones. Each of the rest replaces only itself."""
        rest = given if forget or given.routes or given.allowed_hosts or given.online else self
        return replace(
            rest,
            page=given.page or self.page,
            har=given.har or (() if forget else self.har),
            pages=given.pages or (() if forget else self.pages),
            suite=self.suite,
            locale=given.locale or self.locale,
            color_scheme=given.color_scheme or self.color_scheme,
            viewport=given.viewport or self.viewport,
        )


def _files_of(pages: Iterable[SavedPage], routes: Iterable[Route]) -> list[Path]:
    return [*(page.file for page in pages), *(route.file for route in routes if route.file)]


def _file_in_route(written: str) -> str:
    return written.rpartition("=")[2]


def _url_in_page(written: str) -> str:
    """Empty for a plain file, whose name may have `=` too."""
    url = written.rpartition("=")[0]
    return url if "://" in url or "*" in url else ""


def _file_in_page(written: str) -> str:
    return _file_in_route(written) if _url_in_page(written) else written


@dataclass(frozen=True)
class NetworkOptions:
    """The option group of every command that starts a browser, as the user wrote it."""

    page: Annotated[
        tuple[str, ...],
        Param(
            "Show this HTML file as the host page, or at these addresses. Repeatable with URL=.",
            metavar="[URL=]FILE",
            path_in=_file_in_page,
            narrows_verdict=True,
        ),
    ] = ()
    route: Annotated[
        tuple[str, ...],
        Param(
            "Answer a URL with a file. `*` is any text. Repeatable.",
            metavar="URL=FILE",
            path_in=_file_in_route,
            narrows_verdict=True,
        ),
    ] = ()
    har: Annotated[
        tuple[str, ...],
        Param("Replay this recording of a site. Repeatable.", metavar="FILE", path_in=str, narrows_verdict=True),
    ] = ()
    allow_host: Annotated[
        tuple[str, ...], Param("Let the browsers reach a host. Repeatable.", metavar="HOST", user_only=True)
    ] = ()
    online: Annotated[bool, Param("Let the browsers reach every host.", user_only=True)] = False
    locale: Annotated[
        str | None, Param("The browser's language, such as de or pt-BR.", metavar="TAG", narrows_verdict=True)
    ] = None
    color_scheme: Annotated[
        Literal["light", "dark"] | None, Param("The colours that the user prefers.", narrows_verdict=True)
    ] = None
    viewport: Annotated[
        str | None, Param("The size of each tab's page, such as 390x844.", metavar="WxH", narrows_verdict=True)
    ] = None

    def __post_init__(self) -> None:
        if len({written for written in self.page if not _url_in_page(written)}) > 1:
            raise UsageError(
                "bad-arguments", "Two plain --page files cannot be combined. For several, give each as URL=FILE."
            )
        if self.locale is not None and not _LANGUAGE_TAG.fullmatch(self.locale):
            raise UsageError("bad-arguments", f"--locale takes a tag such as de or pt-BR, not {self.locale!r}.")
        if self.color_scheme not in (None, "light", "dark"):
            raise UsageError("bad-arguments", f"--color-scheme is light or dark, not {self.color_scheme!r}.")
        if self.viewport is not None:
            _size(self.viewport)

    def read(self, workspace: Path) -> Network:
        """What a run meets: these options, over the workspace's suite."""
        from orchestrator.harness.network.suite import suite_answers

        network = replace(self.without_suite(workspace), suite=suite_answers(workspace))
        network.load_recordings()  # A damaged one is refused here, before a browser starts.
        return network

    def without_suite(self, workspace: Path) -> Network:
        plain = [_plain_page(workspace, written) for written in self.page if written and not _url_in_page(written)]
        return Network(
            plain[0] if plain else None,
            tuple(_route(workspace, written) for written in self.route),
            tuple(map(_host, self.allow_host)),
            self.online,
            self.locale and _language_tag(self.locale),
            self.color_scheme,
            tuple(existing_file(workspace, written, "--har") for written in self.har),
            tuple(_saved_page(workspace, written) for written in self.page if _url_in_page(written)),
            viewport=_size(self.viewport) if self.viewport else None,
        )


NO_NETWORK_OPTIONS = NetworkOptions()


def page_pattern(written: str) -> str | None:
    """None unless it is for http or https addresses."""
    pattern = url_pattern(written.strip())
    is_for_the_web = re.fullmatch(r"((https?|http\*|\*)://)?([\w*.-]+|\[[\w:]+\])(:[\d*]+)?(/\S*)?", pattern, re.ASCII)
    return pattern if is_for_the_web and pattern.isascii() else None


def _plain_page(workspace: Path, written: str) -> Path:
    if "=" in written and not os.path.lexists(workspace / written):
        raise UsageError(
            "no-such-path",
            f"--page names {written}, which is not a file. For an address, write https://shop.test/*=cart.html.",
        )
    return existing_file(workspace, written, "--page")


def _saved_page(workspace: Path, written: str) -> SavedPage:
    if not (pattern := page_pattern(_url_in_page(written))):
        raise UsageError("bad-arguments", f"--page takes {PAGE_ADDRESS} before its =, not {_url_in_page(written)!r}.")
    return SavedPage(pattern, existing_file(workspace, _file_in_page(written), "--page"))


def _size(written: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*([0-9]{3,4})\s*[xX\u00d7]\s*([0-9]{3,4})\s*", written)
    if not found or not all(_SHORTEST_SIDE <= int(side) <= _LONGEST_SIDE for side in found.groups()):
        sides = f"each from {_SHORTEST_SIDE} to {_LONGEST_SIDE}"
        raise UsageError("bad-arguments", f"--viewport takes a size such as 390x844, {sides}, not {written!r}.")
    return int(found[1]), int(found[2])


def _language_tag(written: str) -> str:
    """`pt_br`, as a folder of `_locales` or a shell may have it, is `pt-BR`."""
    language, *rest = re.split("[-_]", written)
    return "-".join([language.lower(), *(part.title() if len(part) == 4 else part.upper() for part in rest)])


def _route(workspace: Path, written: str) -> Route:
    url, _, file = written.rpartition("=")
    if not url or not file:
        raise UsageError(
            "bad-route", f"--route takes URL=FILE, such as https://api.test/items=items.json, not {written!r}."
        )
    return Route(url_pattern(url), existing_file(workspace, file, "--route"))


def _host(written: str) -> str:
    try:
        parts = urlsplit(written.strip() if "://" in written else f"//{written.strip()}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or " " in host or "," in host:
        raise UsageError(
            "bad-host", f"--allow-host takes one host, such as api.test or localhost:3000, not {written!r}."
        )
    return f"{host}:{port}" if port else host


def existing_file(workspace: Path, written: str, flag: str) -> Path:
    """A file that a run is given. That is recorded, so that no later package holds it."""
    from orchestrator.workspace.given_files import record_given_file

    path = workspace / written
    if not path.is_file():
        raise UsageError("no-such-path", f"{flag} names {written}, which is not a file.")
    record_given_file(workspace, path)
    return path.resolve()
