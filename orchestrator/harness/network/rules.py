"""What the user lets the browsers reach, beyond the fixture pages."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from orchestrator.errors import UsageError
from orchestrator.parameters import Param


@dataclass(frozen=True)
class Route:
    """`pattern` is a URL in which `*` is any text. With no `?` in it, it matches whatever the query."""

    pattern: str
    file: Path

    def matches(self, url: str) -> bool:
        pattern = self.pattern.replace("[", "[[]").replace("?", "[?]")
        address = url if "?" in self.pattern else url.partition("?")[0]
        return fnmatchcase(address if "://" in pattern else address.partition("://")[2], pattern)


@dataclass(frozen=True)
class Network:
    page: Path | None = None
    routes: tuple[Route, ...] = ()
    allowed_hosts: tuple[str, ...] = ()
    online: bool = False

    @property
    def files(self) -> list[Path]:
        return [file for file in (self.page, *(route.file for route in self.routes)) if file]

    def names(self, url: str) -> bool:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
        return any(fnmatchcase(name, allowed) for allowed in self.allowed_hosts for name in (host, f"{host}:{port}"))

    def updated(self, given: "Network", *, forget: bool = False) -> "Network":
        """Any route, host or `online` replaces all the earlier ones. A page alone replaces only the page."""
        rest = given if forget or replace(given, page=None) != Network() else self
        return replace(rest, page=given.page or self.page)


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
    allow_host: Annotated[
        tuple[str, ...], Param("Let the browsers reach a host. Repeatable.", metavar="HOST", user_only=True)
    ] = ()
    online: Annotated[bool, Param("Let the browsers reach every host.", user_only=True)] = False

    def read(self, workspace: Path) -> Network:
        return Network(
            _existing(workspace, self.page, "--page") if self.page else None,
            tuple(_route(workspace, written) for written in self.route),
            tuple(map(_host, self.allow_host)),
            self.online,
        )


NO_NETWORK_OPTIONS = NetworkOptions()


def _route(workspace: Path, written: str) -> Route:
    url, _, file = written.rpartition("=")
    if not url or not file:
        raise UsageError(
            "bad-route", f"--route takes URL=FILE, such as https://api.test/items=items.json, not {written!r}."
        )
    scheme, separator, rest = url.rpartition("://") if "://" not in url else url.partition("://")
    host, slash, path = rest.partition("/")
    pattern = f"{scheme.lower()}{separator}{host.lower()}{slash or ('' if host.endswith('*') else '/')}{path}"
    return Route(pattern, _existing(workspace, file, "--route"))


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


def _existing(workspace: Path, written: str, flag: str) -> Path:
    path = workspace / written
    if not path.is_file():
        raise UsageError("no-such-path", f"{flag} names {written}, which is not a file.")
    return path.resolve()
