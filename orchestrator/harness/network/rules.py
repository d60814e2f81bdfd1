"""What the user lets the browsers reach beyond the fixture pages, and the language and colours that they ask for."""

import re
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


@dataclass(frozen=True)
class Route:
    """`pattern` is for `matches_url`. The body is `file`'s, or else `body`. With no `method`, it answers any."""

    pattern: str
    file: Path | None
    method: str | None = None
    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()
    body: str = ""
    delay: float = 0.0
    abort: bool = False

    def matches(self, url: str, method: str = "GET") -> bool:
        return self.method in (None, method) and matches_url(self.pattern, url)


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


@dataclass(frozen=True)
class Network:
    """Every field but `suite` is from a flag."""

    page: Path | None = None
    routes: tuple[Route, ...] = ()
    allowed_hosts: tuple[str, ...] = ()
    online: bool = False
    locale: str | None = None
    color_scheme: str | None = None
    viewport: tuple[int, int] | None = field(default=None, kw_only=True)
    har: tuple[Path, ...] = ()
    suite: SuiteAnswers = SuiteAnswers()

    @property
    def recordings(self) -> tuple[Path, ...]:
        """The HAR files to replay. `--har` replaces the suite's, so that two recordings of a site are never mixed."""
        return self.har or self.suite.recordings

    def load_recordings(self) -> tuple["Recording", ...]:
        from orchestrator.harness.network.recordings.recording import load_recording

        return tuple(map(load_recording, self.recordings))

    @property
    def files(self) -> list[Path]:
        """Those that flags have named."""
        return [file for file in (self.page, *(route.file for route in self.routes), *self.har) if file]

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
            suite=self.suite,
            locale=given.locale or self.locale,
            color_scheme=given.color_scheme or self.color_scheme,
            viewport=given.viewport or self.viewport,
        )


def _file_in_route(written: str) -> str:
    return written.rpartition("=")[2]


@dataclass(frozen=True)
class NetworkOptions:
    """The option group of every command that starts a browser, as the user wrote it."""

    page: Annotated[
        str | None,
        Param("Show this HTML file as the host page.", metavar="FILE", path_in=str, narrows_verdict=True),
    ] = None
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
        if self.locale is not None and not _LANGUAGE_TAG.fullmatch(self.locale):
            raise UsageError("bad-arguments", f"--locale takes a tag such as de or pt-BR, not {self.locale!r}.")
        if self.color_scheme not in (None, "light", "dark"):
            raise UsageError("bad-arguments", f"--color-scheme is light or dark, not {self.color_scheme!r}.")
        if self.viewport is not None:
            _size(self.viewport)

    def read(self, workspace: Path) -> Network:
        """What a run meets: these options, over the workspace's suite."""
        network = replace(self.without_suite(workspace), suite=suite_answers(workspace))
        network.load_recordings()  # A damaged one is refused here, before a browser starts.
        return network

    def without_suite(self, workspace: Path) -> Network:
        return Network(
            existing_file(workspace, self.page, "--page") if self.page else None,
            tuple(_route(workspace, written) for written in self.route),
            tuple(map(_host, self.allow_host)),
            self.online,
            self.locale and _language_tag(self.locale),
            self.color_scheme,
            tuple(existing_file(workspace, written, "--har") for written in self.har),
            viewport=_size(self.viewport) if self.viewport else None,
        )


NO_NETWORK_OPTIONS = NetworkOptions()


def suite_answers(workspace: Path) -> SuiteAnswers:
    from orchestrator.workspace.suite import read_suite
    from orchestrator.workspace.suite_files import matching_files

    return SuiteAnswers(tuple(matching_files(workspace, read_suite(workspace).har, "har").values()))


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
