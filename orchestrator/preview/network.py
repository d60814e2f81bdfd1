"""What the user lets the browsers reach, beyond the fixture pages."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from orchestrator.errors import UsageError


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


def read_network(
    workspace: Path, page: str | None, routes: list[str] | None, hosts: list[str] | None, online: bool
) -> Network:
    return Network(
        _existing(workspace, page, "--page") if page else None,
        tuple(_route(workspace, written) for written in routes or ()),
        tuple(map(_host, hosts or ())),
        online,
    )


def file_in_route(written: str) -> str:
    return written.rpartition("=")[2]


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
